import pytest

from hicu.text.coordination import conjuncts
from hicu.text.reader import Reader


@pytest.mark.parametrize(
    ("text", "members"),
    [
        ("gout", "gout"),
        ("gastric and duodenal ulcers", "gastric ulcers | duodenal ulcers"),
        ("neck, shoulder and back pain", "neck pain | shoulder pain | back pain"),
        ("left wrist and hand pain", "left wrist pain | left hand pain"),
        ("left and right knee pain", "left knee pain | right knee pain"),
        ("right hip and left knee pain", "right hip pain | left knee pain"),
        ("pain in the right hip and knee", "pain in the right hip | pain in the right knee"),
        ("sprain of left wrist and right ankle", "sprain of left wrist | sprain of right ankle"),
        ("metastases to liver, lung and bone", "metastases to liver | metastases to lung | metastases to bone"),
        ("ulcer of the left and right heel", "ulcer of the left heel | ulcer of the right heel"),
        ("chronic hepatitis B and C", "chronic hepatitis b | chronic hepatitis c"),
        ("vitamin D and B12 deficiencies", "vitamin d deficiencies | vitamin b12 deficiencies"),
        ("iron and folate deficiency", "iron deficiency | folate deficiency"),
        ("mitral and aortic regurgitation", "mitral regurgitation | aortic regurgitation"),
        ("alcohol/cocaine abuse", "alcohol abuse | cocaine abuse"),
        ("seen for hip and knee pain", "seen for hip pain | knee pain"),
        ("fever and knee pain", "fever | knee pain"),
        ("pain in the hip and knee swelling", "pain in the hip | knee swelling"),
        ("hepatitis B and renal failure", "hepatitis b | renal failure"),
        ("asthma, gout or anemia", "asthma | gout | anemia"),
        ("kidney disease stage 3, 2 falls", "kidney disease stage 3 | 2 falls"),
    ],
)
def test_each_member_of_a_list_gets_the_words_that_it_shares(text, members):
    reading = Reader("english").read(text)
    found = conjuncts(reading, 0, len(reading))
    assert " | ".join(" ".join(reading.folded[word] for word in member) for member in found) == members
