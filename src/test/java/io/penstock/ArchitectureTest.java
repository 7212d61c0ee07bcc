package io.penstock;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.penstock");

  /**
   * Each package may use these, and what they may use. The root package, with the errors, is open
   * to all.
   */
  private static final Map<String, List<String>> ARROWS =
      Map.ofEntries(
          Map.entry("schema", List.of()),
          Map.entry("descriptor", List.of("schema")),
          Map.entry("model", List.of("descriptor")),
          Map.entry("sql", List.of("model")),
          Map.entry("format", List.of("schema")),
          Map.entry("staging", List.of("model")),
          Map.entry("google", List.of("descriptor")),
          Map.entry("amazon", List.of("descriptor")),
          Map.entry("source", List.of("sql", "format", "google", "amazon")),
          Map.entry("target", List.of("sql", "staging", "google", "amazon")),
          Map.entry("transform", List.of("target")),
          Map.entry("pipeline", List.of("source", "transform")),
          Map.entry("api", List.of("pipeline")),
          Map.entry("cli", List.of("pipeline")));

  private static Stream<String> reachable(String from) {
    return Stream.concat(
        Stream.of(from), ARROWS.get(from).stream().flatMap(ArchitectureTest::reachable));
  }

  private static String layerOf(JavaClass type) {
    return Iterables.get(Splitter.on('.').split(type.getPackageName()), 2, "");
  }

  @Test
  void packagesUseOnlyWhatTheirArrowsAllow() {
    assertThat(ARROWS.keySet())
        .containsAll(
            CLASSES.stream()
                .map(ArchitectureTest::layerOf)
                .filter(layer -> !layer.isEmpty())
                .toList());
    for (String layer : ARROWS.keySet()) {
      String[] forbidden =
          Sets.difference(ARROWS.keySet(), reachable(layer).collect(toSet())).stream()
              .map(other -> "io.penstock." + other + "..")
              .toArray(String[]::new);
      noClasses()
          .that()
          .resideInAPackage("io.penstock." + layer + "..")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(forbidden)
          .allowEmptyShould(true)
          .check(CLASSES);
    }
  }

  @Test
  void nothingElseKnowsAConnector() {
    for (String kind : List.of("io.penstock.source.", "io.penstock.target.")) {
      for (String connector :
          CLASSES.stream()
              .map(JavaClass::getPackageName)
              .filter(name -> name.startsWith(kind))
              .collect(toSet())) {
        noClasses()
            .that()
            .resideOutsideOfPackage(connector + "..")
            .should()
            .dependOnClassesThat()
            .resideInAPackage(connector)
            .check(CLASSES);
      }
    }
  }

  @Test
  void packagesFormNoCycle() {
    slices().matching("io.penstock.(**)").should().beFreeOfCycles().check(CLASSES);
  }
}
