import { goCode, renaming, type TaskPair } from "../task.js";

export const rename: TaskPair = {
  tune: {
    name: "interface",
    prompt: "Rename the Shape interface's method Sz to Area, in every implementation, caller and comment.",
    files: {
      "shapes/shape.go": goCode`
        package shapes

        type Shape interface {
          // Sz is in square metres.
          Sz() int
        }

        type Square struct{ Side int }

        func (s Square) Sz() int { return s.Side * s.Side }`,
      "shapes/group.go": goCode`
        package shapes

        type Group []Shape

        func (g Group) Sz() (sum int) {
          for _, shape := range g {
            sum += shape.Sz()
          }
          return sum
        }`,
      "paint/paint.go": goCode`
        package paint

        import "example.com/app/shapes"

        // TinSz is the area that one tin covers.
        const TinSz = 10

        func Tins(wall shapes.Shape) int { return (wall.Sz() + TinSz - 1) / TinSz }`,
    },
    check: {
      renamed: ["Sz", "Area"],
      imports: ["example.com/app/paint", "example.com/app/shapes"],
      program: goCode`
        var wall shapes.Shape = shapes.Group{shapes.Square{Side: 3}, shapes.Square{Side: 4}}
        same([]int{wall.Area(), paint.Tins(wall), paint.TinSz}, []int{25, 3, 10})`,
    },
    solution: renaming("Sz", "Area", ["shapes/shape.go", "shapes/group.go", "paint/paint.go"]),
  },
  report: {
    name: "field",
    prompt: "Rename the field Nick of user.User to Handle throughout the project. Everything should still work.",
    files: {
      "user/user.go": goCode`
        package user

        type User struct {
          Nick        string
          NickChanges int
        }

        func New(name string) User { return User{Nick: name} }

        func (u *User) Rename(name string) {
          u.Nick = name
          u.NickChanges++
        }`,
      "user/user_test.go": goCode`
        package user

        import "testing"

        func TestNew(t *testing.T) {
          if New("ada").Nick != "ada" {
            t.Fail()
          }
        }`,
      "page/profile.tmpl": "@{{.Nick}} ({{.NickChanges}})\n",
      "page/page.go": goCode`
        package page

        import (
          _ "embed"
          "strings"
          "text/template"

          "example.com/app/user"
        )

        //go:embed profile.tmpl
        var profile string

        func Profile(u user.User) (string, error) {
          var out strings.Builder
          err := template.Must(template.New("profile").Parse(profile)).Execute(&out, u)
          return strings.TrimSpace(out.String()), err
        }`,
    },
    check: {
      renamed: ["Nick", "Handle"],
      imports: ["example.com/app/page", "example.com/app/user"],
      program: goCode`
        u := user.New("ada")
        u.Rename("lin")
        text, err := page.Profile(u)
        same([]any{u.Handle, u.NickChanges, text, err}, []any{"lin", 1, "@lin (1)", nil})`,
    },
    solution: renaming("Nick", "Handle", ["user/user.go", "user/user_test.go", "page/profile.tmpl"]),
  },
};
