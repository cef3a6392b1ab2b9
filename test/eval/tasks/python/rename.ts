import { code, renaming, type TaskPair } from "../task.js";

export const rename: TaskPair = {
  tune: {
    name: "class",
    prompt: "Rename the class Rec to Reading across the repository. Don't leave the old name anywhere.",
    files: {
      "weather/__init__.py": 'from .model import Rec, Recorder\n\n__all__ = ["Rec", "Recorder"]\n',
      "weather/model.py": code`
        from dataclasses import dataclass


        @dataclass
        class Rec:
            station: str
            celsius: float


        class Recorder:
            """Keeps the latest Rec of each station."""

            def __init__(self):
                self.latest = {}

            def note(self, reading: "Rec"):
                self.latest[reading.station] = reading`,
      "weather/parse.py": code`
        from . import model


        def parse(line):
            station, celsius = line.split(",")
            return model.Rec(station, float(celsius))`,
    },
    check: {
      renamed: ["Rec", "Reading"],
      program: code`
        from weather import Reading, Recorder
        from weather.parse import parse
        recorder = Recorder()
        recorder.note(parse("oslo,-3"))
        same(recorder.latest, {"oslo": Reading("oslo", -3.0)})`,
    },
    solution: renaming("Rec", "Reading", ["weather/__init__.py", "weather/model.py", "weather/parse.py"]),
  },
  report: {
    name: "keyword",
    prompt: "send()'s parameter `tries` should be called `max_attempts`. Rename it, and update all that depends on it.",
    files: {
      "README.md": "# Mailer\n\nPass `tries` to `send` to limit the attempts. It returns the number of retries.\n",
      "mailer/__init__.py": "",
      "mailer/send.py": code`
        def send(deliver, message, *, tries=3):
            for retries in range(tries):
                if deliver(message):
                    return retries
            return None`,
      "mailer/profiles.json": '{ "bulk": { "tries": 1 }, "urgent": { "tries": 5 } }\n',
      "mailer/jobs.py": code`
        import json
        from pathlib import Path

        from .send import send

        PROFILES = json.loads(Path(__file__).with_name("profiles.json").read_text())


        def send_as(profile, deliver, message):
            return send(deliver, message, **PROFILES[profile])


        def send_digest(deliver, entries):
            return send(deliver, "\n".join(entries), tries=2)`,
    },
    check: {
      renamed: ["tries", "max_attempts"],
      program: code`
        from mailer.jobs import send_as, send_digest
        from mailer.send import send
        sent = []
        send(sent.append, "a", max_attempts=4)
        send_as("urgent", sent.append, "b")
        send_digest(sent.append, entries=["c"])
        same("".join(sent), "aaaabbbbbcc")`,
    },
    solution: renaming("tries", "max_attempts", [
      "README.md",
      "mailer/send.py",
      "mailer/profiles.json",
      "mailer/jobs.py",
    ]),
  },
};
