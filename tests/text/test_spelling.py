from hicu.text.spelling import skeleton, uninflector


def test_inflection_and_spelling_conventions_fall_together_and_derivation_does_not():
    plain = uninflector("english")
    for pair in [("stenosis", "stenoses"), ("abscess", "abscesses"), ("thrombus", "thrombi"), ("allergy", "allergies")]:
        assert len(set(map(plain, pair))) == 1
    assert plain("hepatic") != plain("hepatitis")
    for pair in [("haemorrhage", "hemorrhage"), ("hipertensión", "hypertension"), ("neumonía", "pneumonia")]:
        assert len(set(map(skeleton, pair))) == 1
