import { code, goCode, type TaskPair } from "../task.js";

export const config: TaskPair = {
  tune: {
    name: "module",
    prompt:
      "`go build ./...` stopped working after a bad merge of go.mod. Repair that file only. It must build offline.",
    files: {
      "go.mod": code`
        module example.com/app

        go 1.16

        require example.com/units v0.0.0

        replace example.com/units => ./vendored/units`,
      "third_party/units/go.mod": "module example.com/units\n\ngo 1.18\n",
      "third_party/units/units.go": "package units\n\nconst Kilo = 1000\n",
      "weight/weight.go": goCode`
        package weight

        import "example.com/units"

        func Grams[T int | float64](kilos T) T { return kilos * units.Kilo }`,
    },
    check: { editable: ["go.mod"], imports: ["example.com/app/weight"], program: "same(weight.Grams(3), 3000)" },
    solution: {
      "go.mod": code`
        module example.com/app

        go 1.18

        require example.com/units v0.0.0

        replace example.com/units => ./third_party/units`,
    },
  },
  report: {
    name: "worker",
    prompt:
      "`go run .` rejects worker.json. Repair the file without touching the Go code. We want 4 workers, a timeout " +
      "of a minute and a half, and both queues.",
    files: {
      "worker.json": '{\n  "workers": "4",\n  "time_out": "90",\n  "queues": "mail,images"\n}\n',
      "main.go": goCode`
        package main

        import (
          "log"

          "example.com/app/settings"
        )

        func main() {
          loaded, timeout, err := settings.Load("worker.json")
          if err != nil {
            log.Fatal(err)
          }
          log.Println(loaded, timeout)
        }`,
      "settings/settings.go": goCode`
        package settings

        import (
          "bytes"
          "encoding/json"
          "os"
          "time"
        )

        type Settings struct {
          Workers int
          Timeout string
          Queues  []string
        }

        func Load(path string) (s Settings, timeout time.Duration, err error) {
          data, err := os.ReadFile(path)
          if err != nil {
            return s, 0, err
          }
          decoder := json.NewDecoder(bytes.NewReader(data))
          decoder.DisallowUnknownFields()
          if err = decoder.Decode(&s); err != nil {
            return s, 0, err
          }
          timeout, err = time.ParseDuration(s.Timeout)
          return s, timeout, err
        }`,
    },
    check: {
      editable: ["worker.json"],
      imports: ["sort", "example.com/app/settings"],
      program: goCode`
        s, timeout, err := settings.Load("worker.json")
        sort.Strings(s.Queues)
        same([]any{s.Workers, timeout.String(), s.Queues, err}, []any{4, "1m30s", []string{"images", "mail"}, nil})`,
    },
    solution: { "worker.json": '{\n  "workers": 4,\n  "timeout": "90s",\n  "queues": ["mail", "images"]\n}\n' },
  },
};
