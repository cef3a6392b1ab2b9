import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { packageConfigWithCredentials } from "../../../src/app/boot/package-config.js";
import { credentialStores } from "../../../src/domain/permissions/credential-stores.js";
import { runCalls } from "../../support/agent.js";
import { scratchFolder } from "../../support/scratch.js";

const storesOf = (env, platform = "linux") => credentialStores({ home: "/home/a", folder: "/work/p", platform, env });

describe("credential stores", () => {
  it("can't be read unasked", async () => {
    const stores = [".gem/credentials", ".my.cnf", ".m2/settings.xml", ".gemini/oauth_creds.json", ".zsh_history"];
    const paths = [...stores, ".profile"];
    const HOME = scratchFolder(Object.fromEntries(paths.map((path) => [path, "private words"])));
    const reads = paths.map((path) => ["read_file", { path }]);
    const { results } = await runCalls(reads, { env: { HOME }, folder: HOME, mode: "workspace" });
    expect(results.map(({ output }) => output.includes("private words"))).toEqual([...stores.map(() => false), true]);
  });

  it("include each platform's browsers, and stay few", () => {
    expect(storesOf({})).toContain("/home/a/.config/google-chrome");
    expect(storesOf({}, "darwin")).toContain("/home/a/Library/Application Support/Firefox");
    expect(Math.max(storesOf({}).length, storesOf({}, "darwin").length)).toBeLessThanOrEqual(110);
  });

  it("follow the variables that move them", () => {
    const env = { XDG_CONFIG_HOME: "/x", CARGO_HOME: "/c", KUBECONFIG: "/k/one:two", ZDOTDIR: "/z" };
    const moved = ["/x/gh", "/home/a/.config/gh", "/c/credentials.toml", "/k/one", "/work/p/two", "/z/.zsh_history"];
    expect(storesOf(env)).toEqual(expect.arrayContaining(moved));
  });

  it("never take in a device, the home folder or the project", () => {
    const env = { HISTFILE: "/dev/null", DOCKER_CONFIG: "/home/a", GNUPGHOME: ".", KUBECONFIG: "" };
    expect(storesOf(env)).toEqual(storesOf({}));
  });
});

describe("a package manager's configuration", () => {
  it.each([
    [".npmrc", "//npm.test/:_authToken=abc", "//npm.test/:_authToken=$" + "{TOKEN}\nalways-auth=true"],
    [".yarnrc.yml", 'npmAuthIdent: "me:pw"', "npmRegistryServer: https://npm.test\nnpmAlwaysAuth: true"],
    [".config/pip/pip.conf", "index-url = https://me:pw@pip.test/", "index-url = https://pip.test:8443/"],
    [".gradle/gradle.properties", "mavenPassword=pw", "org.gradle.jvmargs=-Xmx2g"],
    [".cargo/config.toml", 'token = "abc"', 'credential-provider = "cargo:token"'],
    [".bundle/config", 'BUNDLE_GEMS__TEST: "me:pw"', 'BUNDLE_PATH: "vendor"'],
  ])("%s is hidden only when it holds a credential", (file, withOne, without) => {
    const isHidden = (text) => {
      const home = scratchFolder({ [file]: text });
      return packageConfigWithCredentials({ home, folder: home, platform: "linux", env: {} }).includes(
        join(home, file),
      );
    };
    expect([isHidden(withOne), isHidden(without)]).toEqual([true, false]);
  });
});
