import io
import os

import numpy as np
import pandas as pd

os.mkdir("data")
os.chdir("data")
with open("in.csv", "w") as file:
    file.write("name,start\n" + "".join(f"row{i},{i + 1}\n" for i in range(5000)))

table = pd.read_csv("in.csv")
starts = table["start"].to_numpy()
steps = np.zeros(len(table), dtype=np.int64)
for i in range(len(starts)):
    n, count = int(starts[i]), 0
    while n > 1:
        n = 3 * n + 1 if n % 2 else n // 2
        count += 1
    steps[i] = count
table["steps"] = steps
table[table.steps > 200].to_csv("out.csv", index=False)
with open("out.csv") as file:
    print(file.read())

print(isinstance(table, pd.DataFrame), table.shape, list(table.columns), "steps" in table)
print((2 * table.steps + steps).head(3), np.sqrt(table.steps).iloc[5], np.mean(pd.Series([1.0, np.nan, 2.0])))
print(table.groupby(table.start % 3).steps.apply(lambda group: group.max() - 1).to_dict())
print(pd.Series([1, 2], pd.date_range("2020-01-01", periods=2)).to_dict())
with pd.option_context("display.max_rows", 4):
    print(table)
table.attrs["unit"] = "steps"
print(table.attrs)
table.info(memory_usage=False)
try:
    pd.read_csv(io.StringIO(""))
except pd.errors.EmptyDataError as error:
    print(type(error).__name__, isinstance(error, ValueError), error)

numbers = pd.DataFrame({"a": [1.0, 2.0]})
try:
    numbers.values[0, 0] = 5
except ValueError as error:
    print(error)
print(numbers)
