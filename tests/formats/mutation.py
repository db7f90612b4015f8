"""A hypothesis strategy that damages a valid file."""

from hypothesis import strategies as st

PIECES = [
    *(bytes([byte]) for byte in b"\t\n\r >#;:,.=-+*&!%\"'\\/()[]{}~0\0\xff"),
    *(b"-1", b"1e999", b"nan", b"9" * 30, b"9" * 5000, b"\x1f\x8b", b"//\n", b"%ff", "é²٣".encode()),
]


@st.composite
def damaged(draw, content):
    for _ in range(draw(st.integers(1, 4))):
        random = draw(st.randoms(use_true_random=True))  # uniform: hypothesis's integers favour the file's start
        start = random.randint(0, len(content))
        end = start + random.choice([0, 0, 1, 1, 2, 5, 40, len(content)])
        copied = content[random.randint(0, len(content)) :][: random.randint(0, 60)]
        content = content[:start] + random.choice([b"", copied, *PIECES]) + content[end:]
    return content
