import subprocess

import matplotlib.pyplot as plt

figure = plt.figure("a window from pyp")
plt.plot([1, 4, 9])


def look():
    found = subprocess.run(["xwininfo", "-name", "a window from pyp"], capture_output=True, text=True)
    if "IsViewable" in found.stdout:
        print("the window is on the screen")
        timer.stop()
        plt.close(figure)


timer = figure.canvas.new_timer(interval=50)
timer.add_callback(look)
timer.start()
plt.show()
print("closed")
