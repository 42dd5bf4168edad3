"""Exceptions that a compiled loop catches."""

import sys


def attempt(function, *arguments):
    try:
        print(function.__name__, ascii(function(*arguments)))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, type(error.__context__).__name__, places)


class Refused(ValueError):
    pass


def check(i):
    if i % 3 == 0:
        raise Refused(i)
    if i % 7 == 0:
        raise KeyError
    return i


def caught(n):
    total = 0
    for i in range(n):  # expect: compiled
        try:
            total += 1
            total += check(i)
        except TypeError, ValueError:
            total *= 2
        except LookupError:
            continue
        else:
            total += 3
        finally:
            total %= 1001
    return total


def looked_at(n):
    out = []
    for i in range(n):  # expect: compiled
        try:
            check(i)
        except Refused as error:
            out.append(error.args)
        except KeyError:
            out.append(sys.exception().args)
    return out, sys.exception()


def name_is_unbound(n):
    for i in range(n):  # expect: compiled
        error = 0
        try:
            check(i)
        except Exception as error:  # noqa: F841
            pass
    return error


def fails_in_the_handler(n):
    log, total = [], 0
    for i in range(n):  # expect: compiled
        try:
            log.append(i)
            check(i)
        except Exception:
            total += 100 // (i - 21) + len(log)
    return total


def raised_again(log, n):
    for i in range(1, n):  # expect: compiled
        try:
            try:
                check(i)
            except Refused:
                log.append(i)
                if i > 10:
                    raise
            finally:
                log.append(-i)
        except KeyError:
            log.append(0)


def within_a_handler(n):
    try:
        raise OSError
    except OSError:
        total = 0
        for i in range(n):
            try:
                total += check(i)
            except Exception:
                total += 1
        print(total, type(sys.exception()).__name__)
        raise


def lookup(d, key):
    try:
        return d[key]
    except KeyError:
        d[key] = len(d)
        return -1


def builtin_errors(n):
    total, d, xs = 0, {}, [1, 2, 3]
    for i in range(n):  # expect: compiled
        total += lookup(d, i % 9)
        try:
            total += xs[i % 5] + 6 // (i % 4) + int("1x"[: i % 3]) + "abc".index("abcd"[i % 4])
        except IndexError:
            total += 100
        except ZeroDivisionError:
            total += 1000
        except ValueError:
            total += 10000
    return total, d


def odd_clause(n, clause):
    for i in range(n):  # expect: compiled
        try:
            check(i)
        except clause:
            pass


attempt(caught, 60)
attempt(looked_at, 15)
attempt(name_is_unbound, 21)
attempt(name_is_unbound, 22)
attempt(fails_in_the_handler, 20)
attempt(fails_in_the_handler, 30)
trail = []
attempt(raised_again, trail, 20)
print(trail)
attempt(within_a_handler, 30)
attempt(builtin_errors, 100)
for clause in Exception, ValueError, (KeyError, Refused), int, ((KeyError, Refused),), (Exception, 3), ():
    attempt(odd_clause, 20, clause)
