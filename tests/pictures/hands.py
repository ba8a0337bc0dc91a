"""Hands that are hard to read, and marks that are no digit, as straight pieces. Training has not seen them."""

HARD_HANDS = {
    "a 4 with a small head": (4, ["22,0 0,30 38,29", "26,2 24,100"]),
    "a closed 4 with a small head": (4, ["28,100 28,0 0,32 42,32"]),
    "a 7 with a small head": (7, ["0,12 2,0 36,0 24,100"]),
    "a 9 with a small head": (9, ["30,5 18,0 4,6 0,18 8,28 22,25 31,12 31,4 27,100"]),
    "a 3 with a curled hook": (3, ["12,36 4,22 14,5 38,0 56,10 54,32 34,48 60,58 66,80 46,99 12,94"]),
    "an 8 with a flat open top": (8, ["44,0 6,2 10,22 48,58 58,82 36,100 10,92 10,70 42,36 66,6"]),
    "a wide open 4": (4, ["4,0 0,70 90,68", "80,4 80,100"]),
    "an open 9 that leans back": (9, ["32,0 10,4 0,22 10,40 34,38 48,16 72,100"]),
}

LETTERS = "ACEFHKLMNPRTUVWXYacefhkmnprtuvwxy+#"
