"""Find the weather stations whose daily temperatures move together, allowing for a lag."""

import argparse
import csv
import math
import os
import random
import tempfile
from collections import defaultdict
from datetime import date, timedelta


def make_data(path, stations, days):
    random.seed(42)
    fronts = [random.gauss(0, 3) for _ in range(days + 10)]
    with open(path, "w", newline="") as f:
        writer = csv.writer(f)
        writer.writerow(["date", "station", "temperature"])
        for day in range(days):
            when = date(2015, 1, 1) + timedelta(days=day)
            season = 10 - 9 * math.cos(2 * math.pi * day / 365.25)
            for s in range(stations):
                value = season + fronts[day + s % 4] + random.gauss(0, 1 + s % 5)
                writer.writerow([when.isoformat(), f"ST{s:03d}", "" if random.random() < 0.01 else round(value, 1)])


def correlation(xs, ys):
    n = len(xs)
    mean_x = sum(xs) / n
    mean_y = sum(ys) / n
    sxy = sxx = syy = 0
    for x, y in zip(xs, ys):
        sxy += (x - mean_x) * (y - mean_y)
        sxx += (x - mean_x) ** 2
        syy += (y - mean_y) ** 2
    return sxy / math.sqrt(sxx * syy)


def load(path):
    global gaps
    series = defaultdict(list)
    with open(path, newline="") as f:
        for row in csv.DictReader(f):
            values = series[row["station"]]
            try:
                values.append(float(row["temperature"]))
            except ValueError:
                gaps += 1
                values.append(values[-1] if values else 0.0)
    return series


gaps = 0

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-s", "--stations", type=int, default=48)
    parser.add_argument("-d", "--days", type=int, default=2200)
    parser.add_argument("--max-lag", type=int, default=3)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "temperatures.csv")
        make_data(path, args.stations, args.days)
        series = load(path)
    print(f"{len(series)} stations, {args.days} days, {gaps} gaps filled")

    results = []
    for k, a in enumerate(sorted(series)):
        for b in series:
            if a == b:
                continue
            for lag in range(args.max_lag + 1):
                r = correlation(series[a][lag:], series[b][: args.days - lag])
                results.append((r, a, b, lag))
        if k % 8 == 7:
            print(f"  {a}: {len(results)} comparisons, best so far {max(results)[0]:.4f}")

    results.sort(reverse=True)
    print(f"{'leader':<8}{'follower':<10}{'lag':>4}{'r':>16}")
    for r, a, b, lag in results[:10]:
        print(f"{b:<8}{a:<10}{lag:>4}{r:>16.12f}")
