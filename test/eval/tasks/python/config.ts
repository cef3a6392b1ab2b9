import { code, type TaskPair } from "../task.js";

export const config: TaskPair = {
  tune: {
    name: "logging",
    prompt:
      "`python3 app.py` dies while it sets up logging. Repair logging.ini so that it prints lines such as " +
      "`INFO started` on standard output, with no debug lines. Don't edit app.py.",
    files: {
      "app.py": code`
        import logging.config

        logging.config.fileConfig("logging.ini")
        log = logging.getLogger("app")
        log.debug("loading")
        log.info("started")
        log.warning("low on disk")`,
      "logging.ini": code`
        [loggers]
        keys = root

        [handlers]
        keys = console

        [formatters]
        keys = plain

        [logger_root]
        level = WARNING
        handlers = console

        [handler_console]
        class = StreamHandler
        formatter = simple
        args = (sys.stderr,)

        [formatter_plain]
        format = %(levelname)s %(message)s`,
    },
    check: {
      editable: ["logging.ini"],
      program: code`
        import subprocess, sys
        same(subprocess.check_output([sys.executable, "app.py"], text=True), "INFO started\nWARNING low on disk\n")`,
    },
    solution: {
      "logging.ini": [
        /WARNING.*stderr/gs,
        "INFO\nhandlers = console\n\n[handler_console]\nclass = StreamHandler\nformatter = plain\nargs = (sys.stdout",
      ],
    },
  },
  report: {
    name: "backup",
    prompt: "`python3 backup.py` can't read its settings. Repair backup.ini, keeping what each value was meant to say.",
    files: {
      "backup.py": code`
        from configparser import ConfigParser


        def settings():
            parser = ConfigParser()
            parser.read("backup.ini")
            section = parser["backup"]
            return {
                "target": section["target"],
                "stop_at": section["stop_at"],
                "keep_days": section.getint("keep_days"),
                "compress": section.getboolean("compress"),
            }


        if __name__ == "__main__":
            print(settings())`,
      "backup.ini": code`
        [DEFAULT]
        root = /srv/backups

        [backup]
        target = %(base)s/nightly
        stop_at = 90%
        keep_days = 2 weeks
        compress = enabled`,
    },
    check: {
      editable: ["backup.ini"],
      program: code`
        from backup import settings
        same(settings(), {"target": "/srv/backups/nightly", "stop_at": "90%", "keep_days": 14, "compress": True})`,
    },
    solution: {
      "backup.ini": [/%\(base.*/gs, "%(root)s/nightly\nstop_at = 90%%\nkeep_days = 14\ncompress = yes\n"],
    },
  },
};
