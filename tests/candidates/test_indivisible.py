"""Ranges, units and negations are not split."""

import pytest

CASES = [
    ("how long does a transfer take", "Transfers reach your bank in {3 to 7 business days}."),
    ("How long does shipping take?", "Standard shipping takes {3-5 working days}."),
    ("How long does shipping take?", "Orders usually arrive within {2 – 4 weeks} of purchase."),
    ("How long does delivery take?", "Delivery takes {between 7 and 14 business days}."),
    ("How long does the review take?", "The review takes {2 or 3 calendar days}."),
    ("How much does a repair cost?", "A repair costs {$40 to $60}, depending on the part."),
    ("How much does a repair cost?", "A repair costs from {40 to 60 euros}."),
    ("How many people can attend?", "The room holds {20 to 30} people."),
    ("How much storage do I get?", "Every account gets {15 GB} of storage."),
    ("What is the top speed?", "The top speed is {120 km/h} on a flat road."),
    ("How many days does the trip last?", "The trip lasts {12 days}."),
    ("What is the status of the deposit?", "The deposit is {not refundable}."),
    ("What are sale items?", "Sale items are {non-refundable}."),
    ("do you accept coins", "We accept cards. We {do not accept coins or vouchers}."),
    ("are you open on sundays", "We sell bread. We are {not open on Sundays}."),
    ("Can I bring my dog?", "Cats are welcome. You {can't bring a dog} into the hall."),
    ("Is there a fee?", "There is {no fee} for members."),
    ("What do you not accept?", "We accept cards. We do not accept {coins}."),
]


@pytest.mark.parametrize(("question", "template"), CASES)
def test_the_answer_is_the_span_in_braces(lexical, question, template):
    passage = template.replace("{", "").replace("}", "")
    expected = template[template.index("{") + 1 : template.index("}")]
    record = {"question": question, "passage": passage, "answer_type": "phrase"}
    assert lexical.answer_batch([record])[0].text == expected
