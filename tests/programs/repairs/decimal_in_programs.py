# What a program sees of `decimal` besides digits: classes, contexts, threads, pickles, and other modules.
import contextvars
import copy
import decimal
import json
import numbers
import pickle
import statistics
import sys
import threading
from decimal import ROUND_HALF_UP, Context, Decimal, getcontext, localcontext
from fractions import Fraction


def show(work):
    try:
        print(repr(work()))
    except (ArithmeticError, ValueError, TypeError, KeyError, MemoryError) as error:
        print(repr(error))


total, cent = Decimal(0), Decimal("0.01")
for count in range(1, 5000):
    price = Decimal(count) / 7
    total += (price * Decimal("1.0825")).quantize(cent, rounding=ROUND_HALF_UP)
print(f"{total:>16,.2f}", total.sqrt(), (1 + cent) ** 360, getcontext())
print("needs _pydecimal:", "_pydecimal" in sys.modules)

print(Decimal, Context, decimal.Overflow.__mro__, isinstance(total, numbers.Number), isinstance(total, numbers.Real))
print(pickle.dumps([total, total.as_tuple(), Context(prec=5, flags=[decimal.Inexact])], 2))
print(pickle.loads(pickle.dumps(decimal.BasicContext)), copy.deepcopy(total) is total, decimal.IEEEContext(64))
print(len({Decimal("2.50"), 2.5, Fraction(5, 2), Decimal("25e-1")}), Fraction(cent), cent < Fraction(1, 99))
prices = json.loads("[1.10, 2.25, 9.999]", parse_float=Decimal)
print(prices, sum(prices), statistics.mean(prices), statistics.stdev(prices))


class Money(Decimal):
    def __str__(self):
        return "$" + super().__str__()


print(Money("1.5"), repr(Money("1.5") + 1), type(Money.from_float(0.5)), Money(2).ln())
print(pickle.loads(pickle.dumps(Money(3))))

show(lambda: Decimal("twelve"))
show(lambda: Decimal(1) / 0)
show(lambda: divmod(Decimal(1), 0))
show(lambda: Decimal("1e40") // 1)
show(lambda: cent + 0.5)
show(lambda: Context(prec=0))
show(lambda: getcontext().flags[ValueError])
with localcontext(prec=3, traps=[decimal.Inexact]) as local:
    local.clear_flags()
    local.traps[decimal.FloatOperation] = True
    show(lambda: Decimal(1) / 3)
    show(lambda: cent < 0.5)
    print(local.flags)
with localcontext(Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX)):
    show(lambda: (Decimal(1) / 1024, Decimal("1.44").sqrt(), Decimal(2) ** 200))
    show(lambda: Decimal(1) / 3)
with localcontext(prec=4400):
    print(str(Decimal(1).exp())[-20:], sys.get_int_max_str_digits())


def change_precision():
    print(getcontext().prec, end=" ")
    getcontext().prec = 5


# Each starts afresh, even where it takes the place of one that has ended.
for _ in range(3):
    thread = threading.Thread(target=change_precision)
    thread.start()
    thread.join()
    contextvars.Context().run(change_precision)
decimal.setcontext(decimal.ExtendedContext)
print(Decimal(1) / 0, getcontext().flags[decimal.DivisionByZero], decimal.ExtendedContext)
