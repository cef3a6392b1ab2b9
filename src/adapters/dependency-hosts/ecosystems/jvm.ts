import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { tryOr } from "../../base/files/file-failures.js";
import { optionUrls } from "../arguments.js";
import type { Ecosystem } from "../ecosystem.js";
import { filesUnder, textOf } from "../project-files.js";
import { under, urlsAt } from "../urls.js";
import { readZipEntry } from "../zip-entry.js";

const urlElements = urlsAt(/<url>[^<]+/g);
const gradleRepositories = urlsAt(/\b(?:url|setUrl|maven)[ \t=(]+(?:uri\()?["'][^"']+/g);
const repositoryProperties = urlsAt(/^[\w.-]*(?:repo|mirror|maven|artifact|nexus)[\w.-]*[ \t]*=.*/gim);
/** In a class file, a constant ends at the next byte that is not text. */
const constants = urlsAt(/https:\/\/[\w./-]+/g);

function pomRepositories(text: string): string[] {
  const lists = text.replace(/<!--[\s\S]*?-->/g, "").match(/<(repositories|pluginRepositories)>[\s\S]*?<\/\1>/g);
  return (lists ?? []).flatMap(urlElements);
}

/** Where each tool keeps its default repositories. Reading them there is quicker than starting Java, and runs nothing. */
const DEFAULTS = [
  [/^maven-(?:model-builder|impl)-.*\.jar$/, "org/apache/maven/model/pom-4.0.0.xml", pomRepositories],
  [/^gradle-core-api-\d.*\.jar$/, "org/gradle/api/artifacts/ArtifactRepositoryContainer.class", constants],
  [
    /^gradle-dependency-management-\d.*\.jar$/,
    "org/gradle/api/internal/artifacts/BaseRepositoryFactory.class",
    constants,
  ],
] as const;

/** Files that a general repository and a plugin portal have, to see where downloads are redirected. */
const SAMPLES = [
  "junit/junit/4.13.2/junit-4.13.2.jar",
  "org/gradle/hello-world/org.gradle.hello-world.gradle.plugin/0.2/org.gradle.hello-world.gradle.plugin-0.2.pom",
];

function entriesOf(folder: string): string[] {
  return tryOr([], () => readdirSync(folder));
}

function defaultsOf(installation: string): string[] {
  return ["lib", "lib/plugins"].flatMap((name) => {
    const folder = join(installation, name);
    return entriesOf(folder).flatMap((jar) =>
      DEFAULTS.flatMap(([pattern, entry, read]) =>
        pattern.test(jar) ? read(readZipEntry(join(folder, jar), entry)) : [],
      ),
    );
  });
}

/** The folders in which a wrapper may have unpacked its tool: `wrapper/dists/<name>/<hash>`, or one below that. */
function unpackedIn(toolHome: string): string[] {
  const children = (folder: string) => entriesOf(folder).map((name) => join(folder, name));
  return children(join(toolHome, "wrapper/dists"))
    .flatMap(children)
    .flatMap((folder) => [folder, ...children(folder)]);
}

export const jvm: Ecosystem = {
  programs: /^(?:mvnw?|mvnd|gradlew?)$/,
  variables: /^MVNW_REPOURL$/,
  questions: [],
  configured({ env, home, installed }, read) {
    const gradleHome = env.GRADLE_USER_HOME || join(home, ".gradle");
    const scripts = entriesOf(join(gradleHome, "init.d")).map((name) => join("init.d", name));
    // Homebrew's launchers stand beside the real installation.
    const installations = ["mvn", "gradle"]
      .flatMap((program) => installed(program) ?? [])
      .flatMap((path) => [dirname(dirname(path)), join(path, "../../libexec")]);
    return [
      ...[join(home, ".m2"), ...installations.map((folder) => join(folder, "conf"))]
        .map((folder) => read(join(folder, "settings.xml")))
        // Maven ships a mirror whose only purpose is to block plain HTTP.
        .flatMap((text) => urlElements(text).filter((url) => !url.includes("//0.0.0.0"))),
      ...["init.gradle", "init.gradle.kts", ...scripts].flatMap((name) =>
        gradleRepositories(read(join(gradleHome, name))),
      ),
      ...repositoryProperties(read(join(gradleHome, "gradle.properties"))),
      ...[...installations, ...[join(home, ".m2"), gradleHome].flatMap(unpackedIn)].flatMap(defaultsOf),
    ];
  },
  projectFiles: [
    [/\/pom\.xml$/, pomRepositories],
    [/\/\.mvn\/[\w-]*settings\.xml$/, urlElements],
    [/\.gradle(?:\.kts)?$/, gradleRepositories],
    [/\/gradle\.properties$/, repositoryProperties],
    [/-wrapper\.properties$/, (text) => urlsAt(/^\w+Url[ \t]*=.*/gm)(text.replaceAll("\\:", ":"))],
  ],
  named: (args) => optionUrls(args, /^(?:-DremoteRepositories|-DrepoUrl|--gradle-distribution-url)$/),
  untrusted({ sandboxCaches }) {
    const wrapped = ["maven", "gradle"].flatMap((name) => unpackedIn(join(sandboxCaches, name)));
    // A dependency's own POM may name further repositories, which Maven then searches.
    const repository = join(sandboxCaches, "maven/repository");
    const poms = filesUnder(repository).filter((path) => path.endsWith(".pom"));
    return [...wrapped.flatMap(defaultsOf), ...poms.flatMap((path) => pomRepositories(textOf(join(repository, path))))];
  },
  async downloads(registry, lookup) {
    return (await Promise.all(SAMPLES.map((path) => lookup.redirects(under(registry, path))))).flat();
  },
};
