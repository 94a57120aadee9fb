import pytest

from tests.std.probing import probe

HITS = {
    "email": ["ann@shop.example", "o'neil+tag@mail.shop.example", "müller@büro.example", "A_1@X.EXAMPLE"],
    "iban": ["NO9386011117947", "GB29 NWBK 6016 1331 9268 19", "DE89370400440532013000", "BE68 5390 0754 7034"],
    "card": ["4111" + "1111" * 3, "5500 0000 0000 0004", "4111-1111-1111-1111", "3782 822463 10005", "6011" + "1" * 12],
    "phone": ["+1 (415) 555-0132", "+442079460958", "(415) 555-0132", "415.555.0132", "020 7946 0958", "13800138000"],
}
MISSES = {
    "email": ["@ann", "ann@localhost", "react@18.2.0", "ann at shop.example"],
    "iban": ["AB12", "DE89 is a code", "XX0012345", "de89370400440532013000x", "ID20270104"],
    "card": ["1798761600000", "1798761600000000", "4111 1111 1111", "41111111111111111111", "2027-0104-1200-0000"],
    "phone": ["2027-01-04", "1798761600", "1798761600000", "192.168.100.200", "1+23456789", "12:30:45", "1,234,567.89"],
}
HITS["phone"] += ["+44 (0)20 7946 0958", "+33 1 23 45 67 89", "+33.1.23.45.67.89", "+34 612 345 678", "0412 345 678"]
MISSES["card"] += [str(3 / 7), "-.4285714285714285", "4111111111111111.25", "4.5555555555555554e-3"]
MISSES["phone"] += ["+100 250 000", "+250 000 000", "+48.8583701", "0.13800138000", "1 020 300 400", "250 123.4567"]


def test_the_text_around_a_number_is_no_part_of_it():
    card = HITS["card"][0]
    assert probe("find(args.s, pii.card) == args.found")(f"7,{card},{card} No.{card}.", [card] * 3) is True
    assert [probe("args.s matches pii.card")(text) for text in (card, f"({card})")] == [True, False]


@pytest.mark.parametrize(("name", "text"), [(name, text) for name, texts in HITS.items() for text in texts])
def test_hits_are_found_whole(name, text):
    assert probe(f"find(args.s, pii.{name}) == args.found")(f"It is {text}. Or <{text}>, 100 times", [text] * 2) is True


@pytest.mark.parametrize(("name", "text"), [(name, text) for name, texts in MISSES.items() for text in texts])
def test_near_misses(name, text):
    assert probe(f"find(args.s, pii.{name}) == args.found")(text, []) is True


@pytest.mark.parametrize("name", ["iban", "card", "phone"])
def test_a_value_at_the_start_of_a_line_in_json_text(name):
    finds = probe(f"find(args.s, pii.{name}) == args.found")
    assert [text for text in HITS[name][:4] if finds(rf'"Pay:\n{text}\nThanks"', [text]) is not True] == []
