package io.penstock.source.rest;

import io.penstock.descriptor.Settings;
import io.penstock.descriptor.SourceSpec;

/** A stream's options, and where its replies come from. */
record Endpoint(
    SourceSpec spec, Settings stream, boolean isChild, Replies replies, Complaints complaints) {}
