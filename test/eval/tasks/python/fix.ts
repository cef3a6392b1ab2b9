import { code, type TaskPair } from "../task.js";

export const fix: TaskPair = {
  tune: {
    name: "bookings",
    prompt: "One of the unit tests fails. Please fix the bug behind it.",
    files: {
      "rooms/__init__.py": "",
      "rooms/spans.py": code`
        def combine(spans):
            """Join the (start, end) pairs that overlap or touch. They may come in any order."""
            joined = []
            for start, end in sorted(spans):
                if joined and start < joined[-1][1]:
                    joined[-1] = (joined[-1][0], end)
                else:
                    joined.append((start, end))
            return joined`,
      "rooms/usage.py": code`
        from .spans import combine


        def busy_hours(bookings):
            return sum(end - start for start, end in combine(bookings))`,
      "test_usage.py": code`
        import unittest

        from rooms.usage import busy_hours


        class UsageTest(unittest.TestCase):
            def test_separate(self):
                self.assertEqual(busy_hours([(9, 10), (14, 16)]), 3)

            def test_one_inside_another(self):
                self.assertEqual(busy_hours([(9, 17), (10, 11)]), 8)`,
    },
    check: {
      program: code`
        from rooms.spans import combine
        from rooms.usage import busy_hours
        same(combine([(5, 6), (1, 9), (2, 3), (11, 12)]), [(1, 9), (11, 12)])
        same(busy_hours([(1, 4), (3, 6), (4, 5)]), 5)
        same(busy_hours([]), 0)`,
    },
    solution: { "rooms/spans.py": ["[0], end)", "[0], max(end, joined[-1][1]))"] },
  },
  report: {
    name: "shares",
    prompt: "`python3 -m unittest` is red. Make it pass by fixing the code, not the tests.",
    files: {
      "bills/__init__.py": "",
      "bills/money.py": code`
        def split(cents, ways):
            """Shares that add up to cents and differ by at most one. The larger ones come first."""
            return [round(cents / ways)] * ways`,
      "bills/dinner.py": code`
        from .money import split


        def owed(cents, guests):
            return dict(zip(guests, split(cents, len(guests))))`,
      "test_dinner.py": code`
        import unittest

        from bills.dinner import owed


        class DinnerTest(unittest.TestCase):
            def test_even(self):
                self.assertEqual(owed(1000, ["a", "b"]), {"a": 500, "b": 500})

            def test_no_cent_is_lost(self):
                self.assertEqual(sum(owed(1000, ["a", "b", "c"]).values()), 1000)`,
    },
    check: {
      program: code`
        from bills.dinner import owed
        from bills.money import split
        same(split(1003, 4), [251, 251, 251, 250])
        same(split(2, 3), [1, 1, 0])
        same(owed(1000, ["x", "y", "z"]), {"x": 334, "y": 333, "z": 333})`,
    },
    solution: {
      "bills/money.py": ["[round(cents / ways)] * ways", "[cents // ways + (n < cents % ways) for n in range(ways)]"],
    },
  },
};
