package io.penstock.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.penstock.model.LoadKind;
import io.penstock.model.Window;
import io.penstock.pipeline.plan.Job;
import io.penstock.pipeline.plan.Planner;
import io.penstock.pipeline.plan.RunRequest;
import io.penstock.pipeline.plan.Selection;
import io.penstock.testing.Postgres;
import io.penstock.testing.Project;
import io.penstock.testing.TestDatabase;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JointReaderTest {
  @Test
  void readsAgainForStreamsThatFoundNoRoom(@TempDir Path folder) {
    TestDatabase database = Postgres.newDatabase();
    List.of("a", "b", "idle")
        .forEach(table -> database.execute("CREATE TABLE " + table + " (id int PRIMARY KEY)"));
    Project project =
        new Project(folder)
            .reading(
                "type: jdbc, user: postgres, url: '" + database.url() + "'",
                "{from: '*', changes: log}");
    project.run().succeeded();
    database.execute(
        "INSERT INTO a VALUES (1)",
        "INSERT INTO b VALUES (1), (2)",
        "INSERT INTO a VALUES (2), (3)");
    Job job =
        Job.start(
            project.descriptor(), RunRequest.of(LoadKind.REGULAR, Selection.ALL, Window.OPEN));

    try (Execution execution = Execution.register(job, Progress.NONE)) {
      Lane lane =
          Iterables.getOnlyElement(
              LoadStreams.lanes(
                  execution,
                  new Planner(job, execution::shared).plan(),
                  stream -> "",
                  header -> {}));
      assertThat(new JointReader(execution, "shop", 0).read(lane.tasks(), 1))
          .map(news -> news.stream() + " " + ((News.Read) news).receipts().get(0).reading().rows())
          .containsExactlyInAnyOrder("a 3", "idle 0", "b 2");
    } finally {
      project.command("drop-slot").succeeded();
    }
  }
}
