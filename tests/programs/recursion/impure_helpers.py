"""A recursive function that changes what others can see does so once, and in order."""

calls = 0


def counted(n):
    global calls
    if n % 5 == 4:
        calls = calls * 3 % 1009 + n
    return 0 if n == 0 else 1 + counted(n - 1)


def marked(n, seen):
    if n == 0:
        seen[0] += 1
        return seen[0]
    return marked(n - 1, seen)


def logged(n, log):
    if n == 0:
        return len(log)
    if n == 2:
        log.append(n)
    return logged(n - 1, log)


def remembered(n, memo):
    if n < 2:
        return n
    if n not in memo:
        memo[n] = remembered(n - 1, memo) + remembered(n - 2, memo)
    return memo[n]


def noisy(n, i):
    if n == 0 and i % 40 == 39:
        print("bottom", i)
    return n and noisy(n - 1, i) + 1


def with_global(out):
    for i in range(len(out)):  # expect: sequential
        out[i] = counted(i % 9) + calls


def with_element(out, seen):
    for i in range(len(out)):  # expect: sequential
        out[i] = marked(3, seen)


def with_append(out, log):
    for i in range(len(out)):  # expect: sequential
        out[i] = logged(i % 6, log)


def with_memo(out, memo):
    for i in range(len(out)):  # expect: sequential
        out[i] = remembered(i % 50, memo) + len(memo)


def with_print(out):
    for i in range(len(out)):  # expect: sequential
        out[i] = noisy(4, i)


def with_cell(out):
    count = 0

    def bump(n):
        nonlocal count
        if n == 1:
            count += 1
        return n and bump(n - 1)

    for i in range(len(out)):  # expect: sequential
        out[i] = bump(i % 4) + count


def queens(board, row):
    if row == len(board):
        return 1
    total = 0
    for column in range(len(board)):
        if all(board[r] != column and abs(board[r] - column) != row - r for r in range(row)):
            board[row] = column
            total += queens(board, row + 1)
    return total


out = [0] * 200
cases = {with_global: [], with_element: [[0]], with_append: [[]], with_memo: [{}], with_print: [], with_cell: []}
for run, arguments in cases.items():
    run(out, *arguments)
    print(out[-3:], sum(out))
board = [-1] * 6
print(queens(board, 0), board)
