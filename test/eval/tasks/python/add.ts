import { code, type TaskPair } from "../task.js";

export const add: TaskPair = {
  tune: {
    name: "slug",
    prompt:
      "Add unique_slug(title, taken) to blog/slugs.py. It returns the title's slug, or if that is in `taken`, the " +
      'first free one of slug-2, slug-3 and so on. A title with an empty slug counts as "post". Don\'t modify `taken`.',
    files: {
      "blog/__init__.py": "",
      "blog/slugs.py": code`
        import re
        import unicodedata


        def slugify(title):
            plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
            return re.sub(r"[^a-z0-9]+", "-", plain.lower()).strip("-")`,
    },
    check: {
      program: code`
        from blog.slugs import slugify, unique_slug
        taken = {"cafe", "cafe-2", "cafe-4", "post"}
        same([unique_slug(title, taken) for title in ["Caf\u00e9!", "New Day", "???"]], ["cafe-3", "new-day", "post-2"])
        same(unique_slug("", []), "post")
        same((len(taken), slugify("?")), (4, ""))`,
    },
    solution: {
      "blog/slugs.py": [
        "def slugify(title):",
        code`
          def unique_slug(title, taken):
              slug = base = slugify(title) or "post"
              number = 1
              while slug in taken:
                  number += 1
                  slug = f"{base}-{number}"
              return slug


          def slugify(title):`.trimEnd(),
      ],
    },
  },
  report: {
    name: "workdays",
    prompt:
      "We need add_workdays(day, count) beside is_workday. It gives the date `count` working days later, or earlier " +
      "if count is negative. Zero gives the same day, working or not. Make it importable from the package too.",
    files: {
      "office/__init__.py": 'from .days import is_workday\n\n__all__ = ["is_workday"]\n',
      "office/holidays.py": "# As (month, day).\nHOLIDAYS = {(1, 1), (5, 1), (12, 25)}\n",
      "office/days.py": code`
        from .holidays import HOLIDAYS


        def is_workday(day):
            return day.weekday() < 5 and (day.month, day.day) not in HOLIDAYS`,
    },
    check: {
      program: code`
        from datetime import date
        from office import add_workdays
        same(add_workdays(date(2025, 12, 24), 2), date(2025, 12, 29))
        same(add_workdays(date(2025, 5, 5), -2), date(2025, 4, 30))
        same(add_workdays(date(2025, 3, 8), 0), date(2025, 3, 8))
        same(add_workdays(date(2025, 3, 8), 1), date(2025, 3, 10))`,
    },
    solution: {
      "office/__init__.py": 'from .days import add_workdays, is_workday\n\n__all__ = ["add_workdays", "is_workday"]\n',
      "office/days.py": [
        "from .holidays import HOLIDAYS\n",
        code`
          from datetime import timedelta

          from .holidays import HOLIDAYS


          def add_workdays(day, count):
              step = timedelta(days=1 if count > 0 else -1)
              left = abs(count)
              while left:
                  day += step
                  left -= is_workday(day)
              return day`,
      ],
    },
  },
};
