"""Synthetic statements. Braces hold the findings that have the context; `<>` holds findings that are present."""

import re

import pytest

from hicu.text.reader import Reader
from hicu.text.reading import Context

MARKED = re.compile(r"\{([^{}]*)\}|<([^<>]*)>")


def wrong_marks(example, context, language="english"):
    """The marked findings that were read otherwise."""
    reading = Reader(language).read(MARKED.sub(lambda mark: mark[1] or mark[2], example))
    wrong = []
    for number, mark in enumerate(MARKED.finditer(example)):
        start, end = mark.start() - 2 * number, mark.end() - 2 * number - 2
        inside = (reading.starts >= start) & (reading.ends <= end)
        assert inside.any()
        is_right = reading.has(context)[inside].all() if mark[1] else not reading.context[inside].any()
        if not is_right:
            wrong.append(mark[0])
    return wrong


DENIED = [
    "Has <fever>.",
    "Denies {fever}, {cough} or {rash}. Has <asthma>.",
    "Denies {a1, a2, a3, a4, a5, a6, a7, a8, a9, b1, b2, b3 or b4}",
    "No {fever} but has <cough>",
    "no {fever}. <cough>",
    "Has <asthma>, and {sepsis} was ruled out",
    "Has <asthma> and {sepsis} was ruled out",
    "<Pneumonia> with negative {blood cultures}.",
    "<Diabetes> without {complications}, <hypertension>, <gout>.",
    "<Cough> without {fever}, {chills} or {rash}.",
    "Denies {fever}, has <asthma>.",
    "She doesn't have {asthma}.",
    "Never diagnosed with {asthma}.",
    "{Pneumonia}, {gout} and {asthma} were ruled out.",
    "Denies {chest pain}, {palpitations}, {swelling} in the legs, and {fainting}.",
    "Denies {fevers}, {chills}, chronic {cough}, or {weight loss}.",
    "Denies {pain} with urination, {hematuria}, {flank pain}.",
    "No {fever}, mild <cough>.",
    "No {vomiting}, <diarrhea> is better.",
    "No {nausea}, reports <bloating>.",
    "Positive for <fatigue>, negative for {rash} and {itching}.",
    "Negative for {rash}, positive for <fatigue> and <itching>.",
    "There is no radiographic evidence of acute {fracture} or {dislocation}.",
    "MRI did not show any {stenosis}, only <spondylosis>.",
    "The scan failed to demonstrate an {abscess}.",
    "<Eczema> (no {infection}) and <hay fever>.",
    "<Syncope>, not {seizure}.",
    "This is <gout> rather than {cellulitis}.",
    "{Strep} neg, {flu} neg, <RSV> positive.",
    "Workup for {lupus} was negative.",
    "{Hepatitis panel} negative today.",
    "{Meningitis} is felt to be unlikely.",
    "Low suspicion for {endocarditis}.",
    "I do not think she has {appendicitis}.",
    "Does not meet criteria for {sepsis}.",
    "He remains {seizure}-free with <epilepsy> controlled.",
    "No {rash} other than <acne>.",
    "No acute {process}; <emphysema>.",
    "{Clubbing} and {cyanosis} are absent.",
    "No {fever} and a productive <cough>.",
    "Assessment: <gallstones>, no {obstruction}, <hypertension>, <gout>",
    "No s/s of {infection}.",
    "-ve for {malaria}",
    "DENIES {HEADACHE} OR {DIPLOPIA}. HAS <VERTIGO>.",
    "No {fever} or {chills} in the last week and her <asthma> is quiet.",
    "Pt denies {SI/HI}, endorses <insomnia>.",
    "She denies any recent travel, sick contacts, {fevers}, {night sweats}, or {hemoptysis}.",
    "Ultrasound shows no {DVT} but does show a <Baker cyst>.",
    "He has no {complaints} except <knee pain>.",
    "Ruled out {myocardial infarction} with serial troponins.",
    "<Chest pain>, {ACS} ruled out.",
    "1. {Pulmonary embolism} - ruled out\n2. <Pleurisy>",
    "{Cholecystitis}. Ruled out by ultrasound.",
    "Denied {nausea}, {vomiting}, {diarrhea}.",
    "{Fever} denied, <cough> present.",
    "Absent: {rash}, {fever}. Present: <cough>",
    "ROS negative except for <cough>.",
    "Has not seen {blood} in the stool.",
    "A <mass> on the free edge of the tongue.",
    "{FLU}, {RSV} AND {COVID-19} SWABS NEGATIVE",
    "<Pneumonia>, {blood cultures} negative.",
    "<Do not resuscitate>",
    "No, she has <asthma>.",
    "No {murmurs}, {rubs}, {gallops}. <Edema> present.",
    "{Tobacco use}: never",
    "Non-{smoker} with <COPD>.",
    "<Non-Hodgkin lymphoma>, <non-healing ulcer>",
]
ONLY_LOOK_LIKE_DENIALS = [
    "<Gram negative sepsis>, not only <asthma>",
    "No significant change in the <aneurysm>.",
    "No improvement of <vertigo> with meclizine.",
    "<Psoriasis> has not responded to steroids.",
    "<Hypertension> is not well controlled.",
    "No doubt <shingles>.",
    "<Triple negative breast cancer>",
    "<Breast cancer>, ER negative, HER2 negative.",
    "<Culture-negative endocarditis>",
    "<Pneumonia> has not resolved.",
    "No further progression of <glaucoma>.",
    "Without any relief of her <sciatica>.",
    "<Anemia>, not otherwise specified",
    "Could not sleep because of <back pain>.",
    "Cannot walk far due to <claudication>.",
    "<Migraine> with or without aura",
    "Not surprisingly the <eczema> is back.",
    "Denies any worsening of <tinnitus>.",
    "Medication has not helped the <nausea>.",
    "Room no. 4, <asthma>",
]
SOMETHING_ELSE_IS_DENIED = [
    "Not on {anticoagulation} for <atrial fibrillation>.",
    "Takes no {medication} for his <gout>.",
    "No {flare} of her <lupus>.",
    "No {pain} from the <hernia>.",
    "Has not had {surgery} for <scoliosis>.",
    "Not compliant with his <diabetes> regimen.",
    "No {seizures} since the <stroke>.",
    "Denies {bleeding} from the gums, {melena} or {hematuria}.",
    "No {antibiotics} needed for <viral pharyngitis>.",
    "Never hospitalized for <asthma>.",
    "Not a {candidate} for repair of the <aneurysm>.",
    "Denies {trouble} with her <arthritis>.",
    "Did not take {insulin} and went into <ketoacidosis>.",
]
FORMS = [
    "{Fever}: no, <asthma>: yes",
    "{Glaucoma} - no\n<Cataract> - yes",
    "{Fever}: No <Cough>: Yes {Rash}: No",
    "<Cough>: Yes {Night sweats}: No",
    "{Diabetes}? No. <Asthma>? Yes.",
    "Do you have {diabetes}?\nNo\nDo you have <gout>?\nYes",
    "{Anemia}\tN\n<Gout>\tY",
    "| {Stroke} | No |\n| <Asthma> | Yes |",
    "{Angina} ........ no\n<Eczema> ........ yes",
    "{Hypertension} (high blood pressure): No",
    "{Nausea}, {vomiting} or {diarrhea}: none",
    "[ ] {Asthma}\n[x] <Gout>\n[ ] {Anemia}",
    "[X] <Migraine> [ ] {Epilepsy} [ ] {Stroke}",
    "- [ ] {Asthma}\n- [x] <Gout>",
    "{Asthma} ☐  <Gout> ☒  {Anemia} ☐",
    "{Diabetes} [ ] Yes [x] No\n<Asthma> [x] Yes [ ] No",
    "{Diabetes}: ☐ Yes ☒ No",
    "(+) <cough> (-) {fever} (-) {chest pain}",
    "(-) {fever}, {chills}; (+) <cough>",
    "+<cough>, -{fever}, -{chills}",
    "{HIV} (-), <HCV> (+)",
    "-<Asthma>\n-<Gout>",
    "<Diabetes>: no {complications}",
    "<Hypertension> - no {symptoms} today",
    '"{smoker}": false, "<obesity>": true',
    "Lungs: no {wheezes}, Heart: <murmur>",
    "{Fever} no\n<Cough> yes",
    "{Palpitations}: denies",
    "{Gout}: N/A\n{Anemia}=0\n<Asthma>=1\n<Pain>: 0.5",
    "{Wheezing}\nNo\n<Cough>\nYes",
    "<Gout>\nComplications: none",
    "{Blood cultures} negative x2",
    "{Headache}: denies any\n{Nausea}: none reported\n{Stroke}: No history\n<Asthma>: no attacks",
    "{Chest pain} \u2013 No",
]
LISTS_AND_LINES = [
    "No {fever} or\n{cough}\n<Asthma>",
    "No {fever}\n<asthma>\n<gout>",
    "She was seen in the clinic this morning and denies any\r\n{fever} today",
    "Denies:\n{Fever}",
    "Negative for:\n- {fever}\n- {chills}\n- {weight loss}\n\nHas <asthma>.",
    "Negative for:\n{Fever}\n{Chills}\nPositive for:\n<Cough>",
    "Negative for: {fever}; {chills}; {rash}. <Cough> persists.",
    "Patient denies the following:\n1. {Chest pain}\n2. {Syncope}\nAssessment: <gout>",
    "Pertinent negatives: {fever}, {rash}",
    "- Denies:\n  - {fever}\n- <Asthma>",
    "<Diabetes> without {complications}:\n- <neuropathy>",
    "- no {fever}\n- <asthma>",
    "There is no evidence of acute\n{cholecystitis}.",
    "No evidence of\n{Crohn's disease}.",
    "Denies {abd. pain}, {resp. distress} or {rash}.",
    "No {infection} per Dr. Lee or {bleeding}.",
    "NO GROWTH OF {E. COLI}.",
    "No {fever}.<Cough> persists.",
    "No {rash} • <Asthma> • <Gout>",
    "She does\u200bn\u2019t have {dys\u00adphagia}; <reflux> persists.",
    "CARDIOLOGY SAW HIM ON THE SECOND DAY AND FOUND NO CLINICAL\n"
    "{PERICARDITIS}. HE WAS GIVEN FLUIDS THROUGH THE NIGHT AND THEN\n"
    "WALKED THE WARD WITH THE NURSES AND ATE ALL OF HIS BREAKFAST\nWELL. <GOUT> FLARED.",
]
UNCERTAIN = [
    "<Cough>, possible {pneumonia}.",
    "<Anemia>, likely due to {gastric ulcer}.",
    "<Pneumonia>, probably {viral}.",
    "{Sepsis} cannot be ruled out",
    "Cannot exclude {osteomyelitis}.",
    "<Headache>, r/o {meningitis}",
    "{Cellulitis} vs {gout}",
    "<Knee swelling>, {gout} versus {pseudogout}.",
    "?{Lyme disease}, <rash>",
    "<Rash>, {scabies}?",
    "{Sarcoidosis} is suspected.",
    "{Endometriosis}, suspected",
    "{Pericarditis} (probable)",
    "<Lung nodule> suspicious for {malignancy}.",
    "<Wheeze> may represent {asthma}.",
    "Differential includes {migraine}, {tension headache} and {sinusitis}.",
    "DDx:\n- {Migraine}\n- {Sinusitis}\nAssessment: <headache>",
    "Findings are consistent with {sarcoidosis}.",
    "Suspect {gout}, will treat the <pain>.",
    "Possible {UTI}, <hypertension>, <gout>.",
    "Treat <gout> as soon as possible.",
    "{Appendicitis} is also possible.",
    "Presumed {viral myocarditis} in a patient with <diabetes>.",
    "<Dizziness>, ? {BPPV}",
    "Likely {viral URI} given <rhinorrhea>.",
    "Concern for {sepsis} due to <cellulitis>.",
    "Suspected {stroke} with <left arm weakness>.",
]
HYPOTHETICAL = [
    "Warned re {thrush} and {ketoacidosis}.",
    "Consent covered {bleeding}, {infection} and {chronic pain}.",
    "{Bleeding}, {infection} and {nerve injury} were discussed as possible complications.",
    "We went over the side effects of {nausea} and {diarrhea}.",
    "Patient is afraid she has {cancer}.",
    "She has <obesity>, and we talked about {weight loss}.",
    "Return if {fever}, {vomiting} or {rash}.",
    "Call if she has {fever} or develops {chest pain}.",
    "If {bleeding} occurs, stop the drug for <atrial fibrillation>.",
    "Go to the ED for {chest pain} or {dyspnea}.",
    "Return precautions given for {fever}, {confusion}, {vomiting}.",
    "Return to the ER if you have:\n- {fever}\n- {severe headache}",
    "Seek care for any of the following:\n{Fever}\n{Fainting}",
    "Return precautions: {fever}, {worsening pain}.",
    "Risks include {bleeding}, {infection}, {nerve injury}, and {death}.",
    "We discussed the risks of surgery including but not limited to {bleeding}, {infection} and {stiffness}.",
    "At risk for {falls} due to <neuropathy>.",
    "Statin to reduce the risk of {stroke}.",
    "<Cirrhosis>, on nadolol to prevent {variceal bleeding}.",
    "{Seizure} prophylaxis for <subdural hematoma>.",
    "<Pneumonia>. {DVT} ppx: heparin.",
    "Monitor for {hypoglycemia}.",
    "Due for {colon cancer} screening.",
    "{Shingles} vaccine given.",
    "Prednisone may cause {insomnia} and {hyperglycemia}.",
    "CT ordered to rule out {abscess}.",
    "Should he develop {jaundice} he will call.",
    "Returns for follow-up of <asthma>.",
    "Return for recheck of <otitis media>.",
    "Ondansetron prn {nausea}.",
    "{Fall} precautions.",
    "Tested positive for <influenza>.",
    "Will check TSH to evaluate for {hypothyroidism}.",
    "Counseled on the signs and symptoms of {stroke}.",
    "Avoid {NSAIDs} given <CKD>.",
    "Avoid {NSAIDs} in <CKD>.",
    "He is worried about getting {cancer}.",
    "Go to the nearest emergency room for {chest pain}.",
    "<Obesity> increases risk. {Fall} risk is high.",
    "Parents to watch for {apnea}, {cyanosis} or {dehydration}.",
    "Please send her back for {wound drainage}, {fever}, or {swelling}.",
    "He will come straight back if he {vomits blood}, {feels faint} or becomes {short of breath}.",
    "Refer for a {pacemaker} for <heart block>.",
    "Reviewed possible {drowsiness} and {ankle swelling}.",
    "She may go on to develop {cirrhosis}.",
    "Immunizations: {tetanus}, {measles}",
    "Advised to report any {bleeding}.",
]
PAST = [
    "History of {melanoma}, presents with <cough>.",
    "h/o {DVT}, {PE} and {stroke}",
    "A man with a history of {gout} and {asthma} who has <chest pain>.",
    "PMH significant for {HTN}, {HLD}, now with <sepsis>.",
    "A 3-day history of <vomiting>.",
    "Two week hx of <cough>.",
    "Prior {stroke} with <aphasia>.",
    "<Nausea> prior to <syncope>.",
    "Had {pneumonia} in 2015.",
    "{Rheumatic fever} as a child.",
    "<Asthma> diagnosed in 2015.",
    "<Back pain> began 2 years ago.",
    "<Angina>, s/p {CABG}.",
    "Status post {appendectomy}, with <ileus>.",
    "Past Medical History:\n{Gout}\n{Asthma}\n\nAssessment:\n<Cough>",
    "PMH: {gout}. Presents with <cough>.",
    "PSH: {appendectomy}, {tonsillectomy}",
    "Former {smoker} with <COPD>.",
    "Hx {migraine}",
    "<Cough> in the past week.",
    "{MI} (2012), <angina>",
    "{Breast cancer} treated in 2009.",
    "{Melanoma}, excised in 2015.",
    "Remote {hepatitis A}.",
    "History of {stroke} with residual <hemiparesis>.",
    "<Knee pain> for 2 years.",
]
RESOLVED = [
    "{AKI}, resolved. <Hypertension>.",
    "{Hyponatremia} (resolved), <anemia>",
    "The {rash} has completely resolved.",
    "Resolved {pneumonia}.",
    "Had {measles} in May, fully recovered.",
    "She had a {thrombosis} after that operation, which resolved.",
    "The {swelling} resolved overnight.",
    "{Delirium}. Resolved.",
    "No longer has {headaches}.",
    "<Pneumonia>, resolving.",
    "Advised to quit <smoking>.",
    "Quit {smoking} last year.",
    "{Fever} resolved but <cough> persists.",
]
FAMILY = [
    "Family history of {asthma} and {gout}. Has <angina>.",
    "Her mother reports <fever>",
    "Her mother has {gout} and she has <asthma>.",
    "<Cough> with <fever>. Mother with {gout}",
    "A man with family history of {gout}",
    "Lives with her daughter, <asthma>.",
    "FAMILY HISTORY:\n{Diabetes}, {gout}.",
    "Family History\nMother: {lupus}\nFather: {stroke}, {gout}\n\nAssessment\n<Asthma>",
    "FHx: {CAD}, {DM}. Patient has <asthma>.",
    "FH of {melanoma}",
    "He took his grandma's pills and has <vomiting>.",
    "Family history: reports {gout}.",
    "Mom has {asthma}, child with <wheezing>.",
    "{Colon cancer} in her father.",
    "<Anemia>; {breast cancer} (maternal aunt)",
    "Father died of {pancreatic cancer} at 60.",
    "Per mom, <vomiting> since Monday.",
    "Mom states he has <ear pain>.",
    "Mother brings him in for <wheezing>.",
    "Dad is worried about the <limp>.",
    "Accompanied by her sister for <dementia> follow-up.",
    "A 40-year-old mother of two with <anemia>.",
    "{Diabetes} runs in the family.",
    "<Hypertension> and a family history of {stroke}.",
    "Family history of {glaucoma}, here for <blurred vision>.",
    "His sister, who has {epilepsy}, drove him here for <gout>.",
    "Mother had {breast cancer}; sister has {lupus}.",
    "Mom gave Tylenol for <fever>.",
    "Maternal grandmother - {osteoporosis}",
    "Her son found her with <confusion>.",
    "Mother has {diabetes}, father has {gout}, and the patient has <asthma>.",
]
OTHER_PEOPLE = [
    "Her husband has {dementia}. She has <insomnia>.",
    "Roommate was diagnosed with {mono}.",
    "Wife says he has <apnea>.",
    "Cares for her husband who has {Parkinson disease}.",
    "Cares for his wife with {dementia}.",
    "Mother-in-law has {cancer}.",
    "Exposed to a friend with {measles}.",
    "A teacher with <hoarseness>.",
    "His dog has {diabetes}.",
    "Several classmates had {strep throat}.",
    "Struck by her husband, <contusion> of the arm.",
    "Wife's {cancer} is causing him <stress>.",
]
EXAMPLES = {
    Context.DENIED: DENIED + ONLY_LOOK_LIKE_DENIALS + SOMETHING_ELSE_IS_DENIED + FORMS + LISTS_AND_LINES,
    Context.UNCERTAIN: UNCERTAIN,
    Context.HYPOTHETICAL: HYPOTHETICAL,
    Context.PAST: PAST,
    Context.RESOLVED: RESOLVED,
    Context.FAMILY: FAMILY,
    Context.OTHER_PERSON: OTHER_PEOPLE,
}


@pytest.mark.parametrize(
    ("context", "example"), [(context, example) for context, examples in EXAMPLES.items() for example in examples]
)
def test_the_context_of_a_finding(context, example):
    assert wrong_marks(example, context) == []


@pytest.mark.parametrize(
    ("context", "example"),
    [
        (Context.DENIED, "Niega {fiebre}, {tos} ni {disnea}, pero sí <cefalea>"),
        (Context.DENIED, "<Diabetes> sin {complicaciones}, <gota>."),
        (Context.DENIED, "La {serología} fue negativa."),
        (Context.DENIED, "Sin embargo tiene <asma>."),
        (Context.DENIED, "{Fiebre}: no"),
        (Context.FAMILY, "Madre con {asma}. <Fiebre>."),
        (Context.FAMILY, "Antecedentes familiares:\n{Gota}"),
        (Context.UNCERTAIN, "No se descarta {neumonía}."),
    ],
)
def test_spanish_has_its_own_cues(context, example):
    assert wrong_marks(example, context, "spanish") == []


def test_any_other_language_has_no_cues():
    assert not Reader("finnish").read("No fever").context.any()


def test_a_word_can_have_several_contexts_each_with_its_cue():
    text = "FAMILY HISTORY\nNo history of gout."
    reading = Reader("english").read(text)
    gout = reading.folded.index("gout")
    cues = [reading.cue(gout, context) for context in (Context.FAMILY, Context.DENIED, Context.PAST)]
    assert [text[start:end] for start, end in cues] == ["FAMILY HISTORY", "No", "history of"]
    assert reading.cue(gout, Context.UNCERTAIN) is None


def test_ruled_out_is_a_denial_and_status_post_is_past():
    reading = Reader("english").read("Sepsis was considered and ruled out. s/p splenectomy")
    assert reading.context[0] == Context.RULED_OUT | Context.DENIED
    assert reading.context[-1] == Context.STATUS_POST | Context.PAST
