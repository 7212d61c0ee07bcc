package io.penstock.pipeline;

import io.penstock.pipeline.plan.Job;
import org.apache.beam.sdk.transforms.DoFn;

/** A step of a job's graph. */
abstract class JobFn<InputT, OutputT> extends DoFn<InputT, OutputT> {
  private static final long serialVersionUID = 1;

  final Job job;

  JobFn(Job job) {
    this.job = job;
  }
}
