"""A coroutine that is awaited at once is compiled as a call, unless it suspends."""

import asyncio
import traceback


async def paths(width, height):  # expect: compiled
    if width == 0 or height == 0:
        return 1
    return await paths(width - 1, height) + await paths(width, height - 1)


async def scaled(x, factor=3):
    return 600 // x * factor


async def pausing(x):
    if x % 500 == 499:
        await asyncio.sleep(0)
    return x


async def stopping(x):
    if x == 2500:
        raise StopIteration
    return x


async def total(function, numbers):
    result = 0
    for x in numbers:
        result += await function(x)
    return result


async def direct(n):
    result = 0
    for x in range(1, n):
        result += await scaled(x) + await scaled(x, factor=1)
    return result


async def main():
    print(await paths(8, 8), await direct(3000))
    print(await total(pausing, range(3000)))
    for function, numbers in (scaled, range(-3000, 5)), (stopping, range(3000)):
        try:
            await total(function, numbers)
        except (ZeroDivisionError, RuntimeError) as error:
            print(type(error).__name__, [frame.name for frame in traceback.extract_tb(error.__traceback__)])
    kept = [scaled(x) for x in range(1, 4)]
    print([await one for one in kept])


asyncio.run(main())
