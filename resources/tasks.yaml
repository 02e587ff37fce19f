# The shipped tasks. A config's `tasks` are laid over these. Paths are relative to this folder.
# {sep} marks where the authors' program starts its second segment; only `layout: authors` uses it.
# The descriptions, which auto-unlabeled reads, and auto with `codebook`, are model-written.

demo-topic:
  labels: {business: Business, health: Health, sports: Sports}
  patterns:
    p0: "{text} Category: {mask}"
  parallel: true
  pool: {en: demo/topic/pool.csv}
  test: {af: demo/topic/af.csv, sw: demo/topic/sw.csv, ur: demo/topic/ur.csv}

demo-sentiment:
  labels: {negative: terrible, positive: great}
  patterns:
    p0: "{text} All in all, it was {mask}."
  parallel: true
  pool: {en: demo/sentiment/pool.csv}
  test: {af: demo/sentiment/af.csv, sw: demo/sentiment/sw.csv, ur: demo/sentiment/ur.csv}

amazon: &amazon
  dataset: amazon
  bitext: sib200
  labels: {negative: terrible, positive: great}
  descriptions:
    negative: "A negative review: the product is terrible, broken or disappointing, and a waste of money."
    positive: "A positive review: the product is great, works perfectly, and I love it."
  patterns:
    p0: "{text} {mask}"
    p1: "It was {mask}. {text}"
    p2: "{text} All in all, it was {mask}."
    p3: "Just {mask}! {sep}{text}"
    p4: "{text} {sep}In summary, the product is {mask}."

# With the negative word that the authors' program has
amazon-bad:
  <<: *amazon
  labels: {negative: bad, positive: great}

ag_news:
  dataset: ag_news
  bitext: sib200
  labels: {world: World, sports: Sports, business: Business, tech: Tech}
  descriptions:
    world: "World news: international politics, governments, elections, war, attacks and diplomacy."
    sports: "Sports news: games, teams, players, coaches and championships."
    business: "Business news: companies, profits, stock markets, prices and the economy."
    tech: "Science and technology news: computers, software, the internet, gadgets, space and research."
  patterns:
    p0: "{text} {mask}"
    p1: "{mask}: {text}"
    p2: "{mask} News: {text}"
    p3: "{text} Category: {mask}"

xnli:
  dataset: xnli
  bitext: sib200
  labels: {entailment: "Yes", neutral: Maybe, contradiction: "No"}
  patterns:
    p0: "{text} {mask} {text_b}"
    p1: "{text}? {sep}{mask}, {text_b}"
    p2:
      template: "{text}? {sep}{mask}, {text_b}"
      words: {entailment: Right, contradiction: Wrong}

sib200: &sib200
  dataset: sib200
  labels:
    entertainment: Entertainment
    geography: Geography
    health: Health
    politics: Politics
    science/technology: Science
    sports: Sports
    travel: Travel
  descriptions:
    entertainment: "Entertainment: films, television, music, celebrities, games, festivals and the arts."
    geography: "Geography: continents, countries, rivers, mountains, islands, climate and landscapes."
    health: "Health: diseases, medicine, doctors, patients, hospitals and treatment."
    politics: "Politics: governments, leaders, elections, laws, war and diplomacy."
    science/technology: "Science and technology: research, physics, biology, space, computers and inventions."
    sports: "Sports: matches, races, teams, athletes and competitions."
    travel: "Travel: tourists, trips, hotels, flights, visas and advice for visitors."
  patterns:
    p0: "{text} Category: {mask}"

# SIB-200's dev split in place of its test split, for choosing settings.
sib200-dev:
  <<: *sib200
  dataset: sib200-dev

# Tweets. AfriSenti has no English rows, so the English pool is made from BRIGHTER, which forbids commercial use.
afrisenti: &afrisenti
  dataset: afrisenti
  bitext: sib200
  labels: {negative: terrible, neutral: okay, positive: great}
  descriptions:
    negative: "A negative message: anger, sadness, an insult, a complaint or criticism."
    neutral: "A neutral message: a plain fact, a question or an announcement, with no feeling."
    positive: "A positive message: joy, thanks, praise, love, a blessing or good wishes."
  patterns:
    p0: "{text} All in all, it was {mask}."

afrisenti-dev:
  <<: *afrisenti
  dataset: afrisenti-dev

# News headlines, on the six topics that the English pool has. Rows on religion are left out.
masakhanews: &masakhanews
  dataset: masakhanews
  bitext: sib200
  labels:
    business: Business
    entertainment: Entertainment
    health: Health
    politics: Politics
    sports: Sports
    technology: Technology
  descriptions:
    business: "Business news: companies, trade, banks, jobs, prices and the economy."
    entertainment: "Entertainment news: music, films, television, celebrities and the arts."
    health: "Health news: diseases, vaccines, doctors, patients, hospitals and treatment."
    politics: "Political news: governments, presidents, parties, elections, laws and conflict."
    sports: "Sports news: football, matches, teams, players, coaches and championships."
    technology: "Technology news: computers, phones, the internet, social media and inventions."
  patterns:
    p0: "{text} Category: {mask}"

masakhanews-dev:
  <<: *masakhanews
  dataset: masakhanews-dev

# Emotions, any number a row. BRIGHTER forbids commercial use. Disgust is left out, as English lacks it.
brighter: &brighter
  kind: multi-label
  dataset: brighter
  bitext: sib200
  labels: [anger, fear, joy, sadness, surprise]
  descriptions:
    anger: "Anger: I am furious, annoyed or outraged, and I insult, blame or curse someone."
    fear: "Fear: I am afraid, worried or anxious about a danger or a threat."
    joy: "Joy: I am happy, glad, thankful or excited, and I laugh or celebrate."
    sadness: "Sadness: I am sad, hurt, lonely or disappointed, and I cry or grieve over a loss."
    surprise: "Surprise: I am amazed, astonished or shocked by something that I did not expect."

brighter-dev:
  <<: *brighter
  dataset: brighter-dev

# Names of people, organisations and places. The pools of the African languages are MasakhaNER's dev splits.
ner: &ner
  kind: entities
  dataset: ner
  bitext: sib200
  labels: [LOC, ORG, PER]

ner-dev:
  <<: *ner
  dataset: ner-dev

ud-pos: &ud_pos
  kind: pos
  dataset: ud-pos
  bitext: sib200
  labels: [ADJ, ADP, ADV, AUX, CCONJ, DET, INTJ, NOUN, NUM, PART, PRON, PROPN, PUNCT, SCONJ, SYM, VERB, X]

ud-pos-dev:
  <<: *ud_pos
  dataset: ud-pos-dev

ud-parse: &ud_parse
  kind: parse
  dataset: ud-parse
  bitext: sib200
  labels: [acl, advcl, advmod, amod, appos, aux, case, cc, ccomp, clf, compound, conj, cop, csubj, dep, det, discourse,
    dislocated, expl, fixed, flat, goeswith, iobj, list, mark, nmod, nsubj, nummod, obj, obl, orphan, parataxis, punct,
    reparandum, root, vocative, xcomp]

ud-parse-dev:
  <<: *ud_parse
  dataset: ud-parse-dev
