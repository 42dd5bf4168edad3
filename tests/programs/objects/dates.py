"""Dates and their differences are values to compiled code, but a subclass's methods are its own."""

from datetime import date, datetime, timedelta


class Fiscal(date):
    def isoformat(self):
        return f"FY{self.year}"


def mondays(start, days):
    found = []
    for day in range(days):  # expect: compiled
        when = start + timedelta(days=day)
        if when.weekday() == 0 and when.day == 1:
            found.append((when.isoformat(), (when - start).total_seconds(), when < start))
    return found


for start in date(2015, 1, 1), datetime(2015, 1, 1, 6), Fiscal(2015, 1, 1), date(9993, 1, 1):
    try:
        print(mondays(start, 3000)[-2:])
    except OverflowError as error:
        print(type(error).__name__)
