import { ANSWER_FILE, code, HOW_TO_ANSWER, type TaskPair } from "../task.js";

export const find: TaskPair = {
  tune: {
    name: "zeros",
    prompt: `importer.load turns the postcode 01234 into 1234. Which function's body loses the zero? ${HOW_TO_ANSWER}`,
    files: {
      "importer/__init__.py": code`
        from .columns import CLEANERS


        def load(row):
            for column, cleaners in CLEANERS.items():
                for clean in cleaners:
                    row[column] = clean(row[column])
            return row`,
      "importer/columns.py": code`
        from . import numbers, text
        from .legacy import normalise as tidy

        CLEANERS = {
            "house": [text.tidy, numbers.strip_zeros],
            "postcode": [text.squeeze, tidy, text.upper],
        }`,
      "importer/numbers.py": 'def strip_zeros(value):\n    return value.lstrip("0")\n',
      "importer/text.py": code`
        def tidy(value):
            return value.strip()


        def squeeze(value):
            return "".join(value.split())


        def upper(value):
            return value.upper()`,
      "importer/legacy.py": code`
        def normalise(value):
            return from_spreadsheet(unquote(value))


        def unquote(value):
            return value.strip("'")


        def from_spreadsheet(value):
            try:
                return format(float(value), ".0f")
            except ValueError:
                return value`,
    },
    check: { answer: "importer/legacy.py:from_spreadsheet" },
    solution: { [ANSWER_FILE]: "importer/legacy.py:from_spreadsheet\n" },
  },
  report: {
    name: "mail",
    prompt: `Customers get an email when shop.orders.cancel runs. Which function calls send_mail then? ${HOW_TO_ANSWER}`,
    files: {
      "shop/__init__.py": "from . import billing, loyalty\n",
      "shop/mail.py": 'def send_mail(to, subject):\n    print("mail", to, subject)\n',
      "shop/events.py": code`
        HANDLERS = {}


        def on(name):
            def register(handler):
                HANDLERS.setdefault(name, []).append(handler)
                return handler
            return register


        def emit(name, order):
            for handler in HANDLERS.get(name, []):
                handler(order)`,
      "shop/orders.py": code`
        from .events import emit


        def cancel(order):
            order["state"] = "void"
            emit("order." + order["state"], order)`,
      "shop/billing.py": code`
        from .events import emit, on
        from .mail import send_mail


        @on("order.cancelled")
        def confirm_cancellation(order):
            send_mail(order["email"], "Your order is cancelled")


        @on("order.void")
        def release_payment(order):
            emit("payment.released", order)`,
      "shop/loyalty.py": code`
        from .events import on
        from .mail import send_mail


        @on("payment.taken")
        def grant_points(order):
            send_mail(order["email"], "Your balance has changed")


        @on("payment.released")
        def revoke_points(order):
            send_mail(order["email"], "Your balance has changed")`,
    },
    check: { answer: "shop/loyalty.py:revoke_points" },
    solution: { [ANSWER_FILE]: "shop/loyalty.py:revoke_points\n" },
  },
};
