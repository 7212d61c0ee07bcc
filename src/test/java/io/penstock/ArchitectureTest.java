package io.penstock;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.penstock.google.GoogleLogin;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.penstock");

  /**
   * The top-level packages, lowest first. Each may use only those before it, and the root package.
   */
  private static final List<String> LAYERS =
      List.of(
          "schema",
          "descriptor",
          "model",
          "sql",
          "cursor",
          "http",
          "google",
          "amazon",
          "storage",
          "format",
          "staging",
          "spi",
          "publish.engine",
          "publish.ledger",
          "publish.columns",
          "publish.modes",
          "verify",
          "publish.children",
          "publish.sql",
          "publish.jdbc",
          "transform.compile",
          "job",
          "plan",
          "extract",
          "publish",
          "transform",
          "pipeline",
          "inspect",
          "removal",
          "connector",
          "api",
          "cli");

  private static final int MAX_FILES_PER_PACKAGE = 25;

  /** Connectors that others are built on. */
  private static final List<String> SHARED_CONNECTORS = List.of("jdbc", "duckdb", "lake");

  private static String packageOf(JavaClass type) {
    return type.getPackageName().replaceFirst("^io\\.penstock\\.?", "");
  }

  private static int layerOf(JavaClass type) {
    String name = packageOf(type);
    if (name.isEmpty()) {
      return -1;
    }
    return LAYERS.stream()
        .filter(layer -> (name + ".").startsWith(layer + "."))
        .max(Comparator.comparingInt(String::length))
        .map(LAYERS::indexOf)
        .orElseThrow(() -> new AssertionError(name + " is in no layer"));
  }

  /** Empty for a class outside the connectors. */
  private static String connectorOf(JavaClass type) {
    return packageOf(type).startsWith("connector.")
        ? Iterables.get(Splitter.on('.').split(packageOf(type)), 1)
        : "";
  }

  private static List<String> dependencies(BiPredicate<JavaClass, JavaClass> isForbidden) {
    return CLASSES.stream()
        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
        .filter(
            use ->
                use.getTargetClass().getPackageName().startsWith("io.penstock")
                    && isForbidden.test(use.getOriginClass(), use.getTargetClass()))
        .map(use -> use.getOriginClass().getName() + " uses " + use.getTargetClass().getName())
        .distinct()
        .toList();
  }

  private static Stream<JavaClass> files() {
    return CLASSES.stream().filter(JavaClass::isTopLevelClass);
  }

  @Test
  void packagesUseOnlyLowerLayers() {
    assertThat(dependencies((from, to) -> layerOf(to) > layerOf(from))).isEmpty();
  }

  @Test
  void packagesFormNoCycle() {
    slices().matching("io.penstock.(**)").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void nothingOutsideAConnectorUsesIt() {
    assertThat(
            dependencies(
                (from, to) ->
                    !connectorOf(to).isEmpty()
                        && !connectorOf(to).equals(connectorOf(from))
                        && (connectorOf(from).isEmpty()
                            || !SHARED_CONNECTORS.contains(connectorOf(to)))))
        .isEmpty();
  }

  @Test
  void onlyThePipelineAndItsEntryPointsUseBeam() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "io.penstock.pipeline..",
            "io.penstock.api",
            "io.penstock.cli",
            "io.penstock.storage..",
            "io.penstock.connector.kafka..")
        // Beam's options also name the login of Penstock's own Google clients.
        .and()
        .doNotBelongToAnyOf(BeamOptions.class, GoogleLogin.class)
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.beam..")
        .check(CLASSES);
  }

  @Test
  void onlyOneClassReachesIntoPrivateMembers() {
    assertThat(
            CLASSES.stream()
                .filter(
                    type ->
                        type.getMethodCallsFromSelf().stream()
                            .anyMatch(
                                call ->
                                    Set.of("setAccessible", "trySetAccessible", "privateLookupIn")
                                        .contains(call.getName())))
                .map(JavaClass::getName))
        .containsExactly(PrivateApi.class.getName());
  }

  @Test
  void eachClassNameIsUsedOnce() {
    assertThat(
            Maps.filterValues(
                files().collect(groupingBy(JavaClass::getSimpleName, Collectors.counting())),
                count -> count > 1))
        .isEmpty();
  }

  @Test
  void packagesAreSmall() {
    assertThat(
            Maps.filterValues(
                files().collect(groupingBy(JavaClass::getPackageName, Collectors.counting())),
                count -> count > MAX_FILES_PER_PACKAGE))
        .isEmpty();
  }
}
