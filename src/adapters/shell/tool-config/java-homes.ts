import { join } from "node:path";
import type { Environment } from "../../../ports/io.js";
import { realPath } from "../../base/files/real-path.js";
import { type OwnFiles, textOf } from "./own-files.js";
import { cleanGradleProperties, cleanMavenSettings } from "./without-credentials.js";

export interface JavaPlaces {
  readonly env: Environment;
  readonly home: string;
  /** Set if commands can't make files in the usual temp folder. Java doesn't read TMPDIR. */
  readonly temp?: string;
  readonly writable: OwnFiles;
  readonly readOnly: OwnFiles;
  isHidden(path: string): boolean;
}

/** Maven's repository holds the plugins that it runs, so the sandbox has its own. Maven 3.9 also reads the user's. */
export function mavenEnvironment({ env, home, temp, writable, readOnly, isHidden }: JavaPlaces): Environment {
  const path = realPath(join(home, ".m2/settings.xml"));
  const settings = (path && textOf(path))?.replace(/\$\{user\.home\}/g, () => home);
  const repository = /<localRepository>\s*([^<]*[^\s<])/.exec(cleanMavenSettings(settings ?? ""))?.[1];
  const properties: Record<string, string> = {
    "maven.repo.local": join(writable.root, "maven/repository"),
    "maven.repo.local.tail": repository ?? join(home, ".m2/repository"),
    ...(temp && { "java.io.tmpdir": temp }),
  };
  if (path && settings && isHidden(path)) {
    // Maven 3.8 has no variable for its settings, which it finds under Java's idea of the home folder.
    properties["user.home"] = join(readOnly.root, "maven-home");
    readOnly.write("maven-home/.m2/settings.xml", cleanMavenSettings(settings));
    readOnly.linkEntries("maven-home/.m2", join(home, ".m2"));
  }
  // Maven's launcher splits the options at spaces, whatever the quoting.
  const options = Object.entries(properties).flatMap(([name, value]) => (/\s/.test(value) ? [] : `-D${name}=${value}`));
  return {
    MAVEN_OPTS: [env.MAVEN_OPTS, ...options].filter(Boolean).join(" "),
    MAVEN_USER_HOME: join(writable.root, "maven"),
  };
}

/** Gradle's home holds plugins, wrappers and daemons, so the sandbox has its own, with the user's settings. */
export function gradleEnvironment({ env, home, writable, isHidden }: JavaPlaces): Environment {
  const usual = env.GRADLE_USER_HOME || join(home, ".gradle");
  const path = realPath(join(usual, "gradle.properties"));
  const properties = (path && textOf(path)) ?? "";
  if (path && !isHidden(path) && !properties.includes("proxyHost")) writable.relink("gradle/gradle.properties", path);
  else writable.write("gradle/gradle.properties", cleanGradleProperties(properties));
  for (const name of ["init.d", "init.gradle", "init.gradle.kts"])
    writable.link(join("gradle", name), join(usual, name));
  return { GRADLE_USER_HOME: join(writable.root, "gradle") };
}
