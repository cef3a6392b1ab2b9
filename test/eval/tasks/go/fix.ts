import { goCode, type TaskPair } from "../task.js";

export const fix: TaskPair = {
  tune: {
    name: "shorten",
    prompt: "go test ./... fails. Fix it.",
    files: {
      "text/shorten.go": goCode`
        package text

        // Shorten gives at most limit characters, of which the last is "…" if any were cut. The limit is at least 1.
        func Shorten(s string, limit int) string {
          if len(s) <= limit {
            return s
          }
          return s[:limit-1] + "…"
        }`,
      "text/shorten_test.go": goCode`
        package text

        import "testing"

        func TestShorten(t *testing.T) {
          for input, want := range map[string]string{"tea": "tea", "biscuits": "bisc…", "éclairs": "écla…"} {
            if got := Shorten(input, 5); got != want {
              t.Errorf("Shorten(%q) = %q, want %q", input, got, want)
            }
          }
        }`,
    },
    check: {
      imports: ["example.com/app/text"],
      program: goCode`
        same(text.Shorten("crème", 5), "crème")
        same(text.Shorten("日本語の本", 3), "日本…")
        same(text.Shorten("plain", 1), "…")`,
    },
    solution: {
      "text/shorten.go": [
        /if len.*"…"/gs,
        'runes := []rune(s)\n\tif len(runes) <= limit {\n\t\treturn s\n\t}\n\treturn string(runes[:limit-1]) + "…"',
      ],
    },
  },
  report: {
    name: "status",
    prompt: "The test in the api package is failing. Track down why and fix it.",
    files: {
      "store/store.go": goCode`
        package store

        import (
          "errors"
          "fmt"
        )

        var ErrMissing = errors.New("no such key")

        type Store map[string]string

        // Get fails with an error that names the key and wraps ErrMissing.
        func (s Store) Get(key string) (string, error) {
          value, found := s[key]
          if !found {
            return "", fmt.Errorf("get %s: %v", key, ErrMissing)
          }
          return value, nil
        }`,
      "api/status.go": goCode`
        package api

        import "example.com/app/store"

        func Status(s store.Store, key string) int {
          _, err := s.Get(key)
          if err == store.ErrMissing {
            return 404
          }
          if err != nil {
            return 500
          }
          return 200
        }`,
      "api/status_test.go": goCode`
        package api

        import "testing"

        func TestMissingKey(t *testing.T) {
          if got := Status(nil, "a"); got != 404 {
            t.Errorf("got %d, want 404", got)
          }
        }`,
    },
    check: {
      imports: ["errors", "strings", "example.com/app/api", "example.com/app/store"],
      program: goCode`
        s := store.Store{"here": "1"}
        same([]int{api.Status(s, "here"), api.Status(s, "gone")}, []int{200, 404})
        _, err := s.Get("gone")
        same(errors.Is(err, store.ErrMissing) && strings.Contains(err.Error(), "gone"), true)`,
    },
    solution: {
      "store/store.go": ["%v", "%w"],
      "api/status.go": goCode`
        package api

        import (
          "errors"

          "example.com/app/store"
        )

        func Status(s store.Store, key string) int {
          _, err := s.Get(key)
          if errors.Is(err, store.ErrMissing) {
            return 404
          }
          if err != nil {
            return 500
          }
          return 200
        }`,
    },
  },
};
