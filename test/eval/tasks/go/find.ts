import { ANSWER_FILE, goCode, HOW_TO_ANSWER, type TaskPair } from "../task.js";

export const find: TaskPair = {
  tune: {
    name: "timeout",
    prompt: `The program prints a timeout of 5, though the default is 30. Which function sets it to 5? ${HOW_TO_ANSWER}`,
    files: {
      "main.go": goCode`
        package main

        import (
          "fmt"

          "example.com/app/options"
          "example.com/app/probe"
        )

        func main() {
          o := options.Default()
          probe.Prepare(o)
          fmt.Println("timeout", o.Timeout)
        }`,
      "options/options.go": goCode`
        package options

        type Options struct{ Timeout, Retries int }

        func Default() *Options { return &Options{Timeout: 30, Retries: 6} }

        func Quick(o *Options) { o.Timeout = 5 }`,
      "probe/prepare.go": goCode`
        package probe

        import "example.com/app/options"

        func Prepare(o *options.Options) {
          forHealthCheck(*o)
          spread(&o.Timeout, o.Retries)
          atLeast(&o.Timeout, 5)
        }

        func forHealthCheck(o options.Options) options.Options {
          o.Timeout = 5
          return o
        }`,
      "probe/numbers.go": goCode`
        package probe

        func atLeast(value *int, floor int) {
          if *value < floor {
            *value = floor
          }
        }

        func spread(value *int, parts int) { *value /= parts }`,
    },
    check: { answer: "probe/numbers.go:spread" },
    solution: { [ANSWER_FILE]: "probe/numbers.go:spread\n" },
  },
  report: {
    name: "exit",
    prompt: `\`go run . sync\` ends silently with exit status 3. Which function calls os.Exit then? ${HOW_TO_ANSWER}`,
    files: {
      "main.go": goCode`
        package main

        import (
          "os"

          "example.com/app/commands"
        )

        func main() { commands.Table[os.Args[1]]() }`,
      "commands/table.go": goCode`
        package commands

        import "example.com/app/guard"

        var Table = map[string]func(){"sync": pull, "push": sync}

        func sync() { guard.NeedRemote("") }

        func pull() {
          guard.NeedRemote("origin")
          guard.NeedSpace(0)
          guard.NeedLock(false)
        }`,
      "guard/codes.go": goCode`
        package guard

        const (
          codeUsage = iota + 1
          codeSpace
          codeLock
        )`,
      "guard/remote.go": goCode`
        package guard

        import "os"

        func NeedRemote(name string) {
          if name == "" {
            os.Exit(3)
          }
        }`,
      "guard/local.go": goCode`
        package guard

        import "os"

        func NeedSpace(missing int) {
          if missing > 0 {
            os.Exit(codeSpace)
          }
        }

        func NeedLock(held bool) {
          if !held {
            os.Exit(codeLock)
          }
        }`,
    },
    check: { answer: "guard/local.go:NeedLock" },
    solution: { [ANSWER_FILE]: "guard/local.go:NeedLock\n" },
  },
};
