import { describe, expect, it } from "vitest";
import {
  onlyReads,
  plainWords,
  prefixOf,
  remoteChangeOf,
  sendsData,
} from "../../../src/domain/permissions/command-effects.js";
import { parse } from "./parsing.js";

/** A table of commands, one on each line. */
function commands(table) {
  return table.raw[0].trim().split(/\n\s*/);
}

const reads = async (command) => (await parse(command)).parts.every(onlyReads);
const changesRemote = async (command) => (await parse(command)).parts.some(remoteChangeOf);

describe("a command that only reads", () => {
  it.each(commands`
    cd src && ls -la | head -5 2>/dev/null
    LC_ALL=C grep -rn "$x" . | sort | uniq -c
    rg -n --pretty -g '*.ts' foo
    find . -name '*.ts' -not -path '*/dist/*'
    sed -n '1,20p;/^a[0-9]/,/b/p' file
    sed -E 's/a(.)/\1/g' file
    awk -F: '$3 > 5 {print $1}' file
    git -C x --no-pager log --oneline -5 -- '*.ts'
    git branch -avv; git tag -l 'v*'; git remote -v; git config user.name; git stash list
    for f in a b; do test -f $f && wc -l < $f; done
    [ -f "$x" ] || bash -c pwd
  `)("is %s", async (command) => expect(await reads(command)).toBe(true));

  it.each(commands`
    ls > out
    { ls; } >& out
    cat < /dev/tcp/localhost/1
    PATH=.; ls
    for PATH in .; do ls; done
    export LD_PRELOAD=x; ls
    BASH_ENV=x bash -c ''
    ./ls
    constructor
    ls $(touch x)
    ls() { touch x; }; ls
    x=$(cat f); echo $((x))
    test -v 'a[$(touch x)]'
    printf -v PATH .
    rg --pre=x a
    rg a *
    rg a $x
    sort -ro out in
    sort --out=x in
    uniq in out
    find . -delete
    sed -ni p file
    sed -n '1w out' file
    sed 's/a/b/e' file
    sed 's/[/]/p;/w out' file
    awk '{print > "out"}'
    awk 'BEGIN {system("x")}'
    git diff --output=x
    git -c core.fsmonitor=x status
    git grep -Ovi x
    git branch new
    git branch -D old
    git tag v1
    git config user.name x
    git remote show origin
    git stash
    env time -o out ls
  `)("is not %s", async (command) => expect(await reads(command)).toBe(false));
});

describe("a change to a remote system", () => {
  it.each(commands`
    git status && /usr/bin/git -C x push --force origin HEAD
    git $x
    git pus?
    $(which git) push
    git push -o --dry-run
    git push -n --no-dry-run
    npm --workspace a publish
    npm publish --dry-run=false
    pnpm -r publish
    yarn publish --dry-run
    cargo +nightly publish
    python -m twine upload dist/*
    ./mvnw clean deploy
    ./gradlew :lib:publish
    docker buildx build --push .
    gh pr -R a/b merge 1
    gh api repos/a/b/issues -f title=x
    kubectl -n prod delete pod x
    terraform -chdir=x apply
    aws s3 cp a s3://b
    aws --region x ec2 terminate-instances
    gcloud compute instances delete x
    npx vercel --prod
    ssh host ls --help
    rsync -a dist/ host:site
  `)("is %s", async (command) => expect(await changesRemote(command)).toBe(true));

  it.each(commands`
    git commit -m 'git push'; echo git push; git stash push; git fetch
    git push -fn
    git push --help
    npm publish --dry-run
    npm --silent run publish
    ./gradlew publishToMavenLocal
    gh pr view 1; gh api repos/a/b; gh api -X GET search/issues -f q=x
    kubectl get pods; kubectl apply --dry-run=client -f x
    terraform plan
    aws s3 cp s3://b a; aws ec2 describe-instances
    gcloud config set project x; gcloud compute instances list
    rsync -a -e ssh host:a b; scp host:a .; ssh -V
    curl -X DELETE localhost
  `)("is not %s", async (command) => expect(await changesRemote(command)).toBe(false));
});

it.each([
  ["curl -fsSL -odata.tgz -X GET url", false],
  ["wget -qO- url; npm install", false],
  ["a | curl --data-binary @- url", true],
  ["curl -sd@file url", true],
  ["curl -XPUT url", true],
  ["curl url/$(cat file)", true],
  ["wget --post-file=a url", true],
  ["http url a=b", true],
  ["nc host 80", true],
  ["echo a > /dev/tcp/host/80", true],
])("whether `%s` sends data is %s", async (command, sends) => {
  expect(sendsData(await parse(command))).toBe(sends);
});

it.each([
  ["/usr/bin/git -C x -c a=b push -f", "git push -f"],
  ["kubectl --context=a -n b delete pod", "kubectl delete pod"],
  ["git --version", "git --version"],
  ["/bin/rm -rf x", "rm -rf x"],
])("the plain words of `%s` are `%s`", async (command, plain) => {
  expect(plainWords((await parse(command)).parts[0]).join(" ")).toBe(plain);
});

it.each([
  ["npm test -- a", "npm test"],
  ["npm run build", "npm run build"],
  ["git -C x push -f", "git push"],
  ["gh pr view 1", "gh pr view"],
  ["pytest -x $t", "pytest"],
  ["python3 -m pytest a", "python3 -m pytest"],
  ["uv run pytest a", "uv run pytest"],
  ["npx vitest run", "npx vitest"],
  ["node build.js a", "node build.js"],
  ...["node -e 1", "bash", "sudo ls", "rm a", "git $x", "$x a", "npm run", "uv run python -c 1"].map((line) => [
    line,
    undefined,
  ]),
])("the prefix of `%s` is %s", async (command, prefix) => {
  expect(prefixOf((await parse(command)).parts[0])).toBe(prefix);
});
