"""Every way out of a `with` block."""


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class Scope:
    def __init__(self, log, swallow):
        self.log, self.swallow = log, swallow

    def __enter__(self):
        self.log.append("in")
        return len(self.log)

    def __exit__(self, kind, error, traceback):
        self.log.append(kind.__name__ if kind else "out")
        return self.swallow


def leave_early(log, i):
    with Scope(log, False) as depth:
        if i % 2:
            return depth
    return -1


def scopes(swallow):
    log = []
    for i in range(7):  # expect: compiled
        with Scope(log, swallow) as a, Scope(log, False) as b:
            if i == 1:
                continue
            log.append(leave_early(log, i) + a + b + 6 // (i - 3) + {0: 0, 2: 0, 5: 0}[i])
            if i == 5:
                break
    return log


attempt(scopes, True)
attempt(scopes, False)
