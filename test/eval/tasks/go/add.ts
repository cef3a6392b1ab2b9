import { goCode, type TaskPair } from "../task.js";

export const add: TaskPair = {
  tune: {
    name: "top",
    prompt:
      "Add a method Top(n int) []string to Counter. It returns the n most frequent words, the most frequent first " +
      "and ties in alphabetical order. If there are fewer than n words, it returns them all.",
    files: {
      "words/counter.go": goCode`
        package words

        import "strings"

        // Counter counts words without regard to case. Its zero value is ready to use.
        type Counter struct {
          counts map[string]int
        }

        func (c *Counter) Add(text string) {
          if c.counts == nil {
            c.counts = map[string]int{}
          }
          for _, word := range strings.Fields(strings.ToLower(text)) {
            c.counts[word]++
          }
        }`,
    },
    check: {
      imports: ["example.com/app/words"],
      program: goCode`
        var c words.Counter
        same(len(c.Top(3)), 0)
        c.Add("pear fig Fig plum apple plum kiwi PLUM")
        same(c.Top(4), []string{"plum", "fig", "apple", "kiwi"})
        same([]int{len(c.Top(9)), len(c.Top(0))}, []int{5, 0})`,
    },
    solution: {
      "words/top.go": goCode`
        package words

        import "sort"

        func (c *Counter) Top(n int) []string {
          var all []string
          for word := range c.counts {
            all = append(all, word)
          }
          sort.Strings(all)
          sort.SliceStable(all, func(i, j int) bool { return c.counts[all[i]] > c.counts[all[j]] })
          if n < len(all) {
            return all[:n]
          }
          return all
        }`,
    },
  },
  report: {
    name: "compare",
    prompt:
      "Add Compare(a, b string) (int, error) to the version package. It returns -1, 0 or 1 as a is older than, the " +
      "same as or newer than b. Missing parts count as zero, so 1.2 equals 1.2.0. Bad input fails as it does in Parse.",
    files: {
      "version/parse.go": goCode`
        package version

        import (
          "errors"
          "strconv"
          "strings"
        )

        var ErrSyntax = errors.New("not a version")

        // Parse reads numbers that are joined by dots, after an optional "v".
        func Parse(text string) ([]int, error) {
          var parts []int
          for _, field := range strings.Split(strings.TrimPrefix(text, "v"), ".") {
            number, err := strconv.Atoi(field)
            if err != nil || number < 0 {
              return nil, ErrSyntax
            }
            parts = append(parts, number)
          }
          return parts, nil
        }`,
    },
    check: {
      imports: ["errors", "example.com/app/version"],
      program: goCode`
        for pair, want := range map[[2]string]int{{"1.10", "1.2"}: 1, {"v1.2", "1.2.0"}: 0, {"2", "2.0.1"}: -1} {
          got, err := version.Compare(pair[0], pair[1])
          same(got, want)
          same(err, nil)
        }
        _, first := version.Compare("", "1")
        _, second := version.Compare("2", "1.x")
        same(errors.Is(first, version.ErrSyntax) && errors.Is(second, version.ErrSyntax), true)`,
    },
    solution: {
      "version/compare.go": goCode`
        package version

        func Compare(a, b string) (int, error) {
          left, err := Parse(a)
          if err != nil {
            return 0, err
          }
          right, err := Parse(b)
          if err != nil {
            return 0, err
          }
          difference := make([]int, len(left)+len(right))
          copy(difference, left)
          for i, part := range right {
            difference[i] -= part
          }
          for _, part := range difference {
            if part < 0 {
              return -1, nil
            }
            if part > 0 {
              return 1, nil
            }
          }
          return 0, nil
        }`,
    },
  },
};
