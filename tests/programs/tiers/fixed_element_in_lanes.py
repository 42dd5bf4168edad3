def relax(rows, through):
    for row in rows:  # expect: threads parallel
        for j in range(len(row)):
            if row[7] + through[j] < row[j]:
                row[j] = row[7] + through[j]


def table():
    return [[float((i * 31 + j * 17) % 101) for j in range(200)] for i in range(300)]


# With a negative step at 7, the element that every iteration reads is written on the way.
for step in (0.0, -3.0):
    rows = table()
    relax(rows, [step if j == 7 else float(j % 13) for j in range(200)])
    print(sum(map(sum, rows)), rows[-1][:12])
