"""Two ways to build one string. Usage: join.py (format|join)"""

import sys

words = [str(number) for number in range(500)]
for _ in range(1000):
    if sys.argv[1] == "join":
        text = "".join(words)
    else:
        text = ""
        for word in words:
            text = f"{text}{word}"
print(len(text))
