import { mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { proxyEnvironment } from "../../../src/adapters/shell/network/proxy-environment.js";
import { ToolConfig } from "../../../src/adapters/shell/tool-config/tool-config.js";
import {
  cleanGradleProperties,
  cleanMavenSettings,
  cleanSettings,
} from "../../../src/adapters/shell/tool-config/without-credentials.js";
import { scratchFolder } from "../../support/scratch.js";

describe("a copy of configuration keeps the mirror and loses the credential", () => {
  it.each([
    "registry=https://mirror.test/\n//mirror.test/:_authToken=SECRET\n_auth = SECRET\n; old SECRET",
    "@auth-team:registry=https://mirror.test/\n//mirror.test:8443/:_password=SECRET",
    'registry "https://mirror.test/"\n"//mirror.test/:_authToken" "SECRET"',
    'npmRegistryServer: "https://mirror.test/"\nnpmAuthToken:\n  SECRET\nnpmScopes:\n  a:\n    npmAuthIdent: SECRET',
    "[global]\nindex-url = https://me:SECRET@mirror.test/ # SECRET\nextra-index-url =\n  https://SECRET@a.test",
    '[install]\nregistry = { token = "SECRET", url = "https://mirror.test/", password = \'SECRET\' }',
    '[registries.a]\nindex = "sparse+https://mirror.test/"\ntoken = """\nSECRET\n"""',
    'registry = "https://mirror.test/"\nregistries = { a = { token = "SECRET" } }\nenv = { MY_KEY = "SECRET" }',
  ])("%j", (text) => {
    expect(cleanSettings(text)).toContain("https://mirror.test/");
    expect(cleanSettings(text)).not.toContain("SECRET");
  });

  it("Maven's settings", () => {
    const mirror = "<mirrors><mirror><url>https://mirror.test/</url></mirror></mirrors>";
    const text = `<proxies/>${mirror}<servers><server>SECRET</server></servers><!-- SECRET -->
<properties><db>SECRET</db><release>17</release></properties>`;
    expect(cleanMavenSettings(text)).toBe(`<proxies/>${mirror}\n<properties><release>17</release></properties>`);
  });

  it("Gradle's properties", () => {
    const text = "org.gradle.jvmargs=-Xmx1g -Da.password=SECRET\npw=SEC\\\nRET\nrepo=https://me:SECRET@mirror.test/";
    expect(cleanGradleProperties(text)).toBe("org.gradle.jvmargs=-Xmx1g \nrepo=https://mirror.test/\n");
  });
});

describe("the sandbox's tool configuration", () => {
  it("writes through no link that a command has planted", () => {
    const home = scratchFolder({ ".gradle/gradle.properties": "org.gradle.caching=true" });
    const [caches, outside] = [scratchFolder(), scratchFolder()];
    symlinkSync(outside, join(caches, "gradle"));
    new ToolConfig({}, home, scratchFolder()).environment(caches, home, () => true);
    expect(readdirSync(outside)).toEqual([]);
    expect(readFileSync(join(caches, "gradle/gradle.properties"), "utf8")).toBe("org.gradle.caching=true\n");
  });

  it("shows corepack what the user has, in a folder that it can add to", () => {
    const [home, caches] = [scratchFolder(), scratchFolder()];
    const installed = join(home, ".cache/node/corepack/v1/pnpm/9.0.0");
    mkdirSync(installed, { recursive: true });
    const { COREPACK_HOME } = new ToolConfig({}, home, scratchFolder()).environment(caches, home, () => false);
    expect(COREPACK_HOME).toBe(join(caches, "corepack"));
    expect(readlinkSync(join(COREPACK_HOME, "v1/pnpm/9.0.0"))).toBe(installed);
  });

  it("copies no file that commands may read", () => {
    const home = scratchFolder({ ".npmrc": "_auth=SECRET" });
    expect(new ToolConfig({}, home, scratchFolder()).standIns(() => false)).toEqual([]);
  });

  it("adds to the user's options for Maven and git", () => {
    const HOME = scratchFolder({ ".gitconfig": '[http "https://a.test"]\n\tproxy = http://proxy.test' });
    const env = { HOME, GIT_CONFIG_SYSTEM: "/dev/null", GIT_CONFIG_COUNT: "1", MAVEN_OPTS: "-Xmx1g" };
    expect(proxyEnvironment(8, env)).toMatchObject({
      MAVEN_OPTS: expect.stringMatching(/^-Xmx1g .*-Dhttps.proxyPort=8/),
      GIT_CONFIG_COUNT: "2",
      GIT_CONFIG_KEY_1: "http.https://a.test.proxy",
      GIT_CONFIG_VALUE_1: "http://127.0.0.1:8",
    });
  });
});
