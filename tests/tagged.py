"""Small tagged corpora, and files of them. A word's first letter gives its tag, which even a random encoder learns."""

import random

NAMES = {"PER": ["Pa", "Pi", "Po"], "LOC": ["La", "Lu"]}
NOUNS = ["na", "ne", "nu"]
VERBS = ["va", "vo"]

TREEBANK = """\
# newdoc id = d1
# sent_id = 1
# text = Vámonos al mar.
1-2	Vámonos	_	_	_	_	_	_	_	_
1	Vamos	ir	VERB	v	Mood=Imp	0	root	0:root	_
2	nos	nosotros	PRON	_	_	1	obj	1:obj	_
3-4	al	_	_	_	_	_	_	_	_
3	a	a	ADP	_	_	5	case	5:case	_
4	el	el	DET	_	_	5	det	5:det	_
5	mar	mar	NOUN	_	_	1	obl:dir	1:obl	SpaceAfter=No
6	.	.	PUNCT	_	_	1	punct	1:punct	_

# sent_id = 2
# text = Sue likes tea and Bill coffee
1	Sue	Sue	PROPN	_	_	2	nsubj	2:nsubj	_
2	likes	like	VERB	_	_	0	root	0:root	_
3	tea	tea	NOUN	_	_	2	obj	2:obj	_
4	and	and	CCONJ	_	_	5	cc	5.1:cc	_
5	Bill	Bill	PROPN	_	_	2	conj	5.1:nsubj	_
5.1	likes	like	VERB	_	_	_	_	2:conj	_
6	coffee	coffee	NOUN	_	_	5	orphan	5.1:obj	_

"""


def corpus(count, seed=0):
    """Sentences of a name, a verb, a noun and perhaps a place; and their tags for each kind of task."""
    generator = random.Random(seed)
    sentences = []
    tags = {"entities": [], "pos": [], "parse": []}
    for _ in range(count):
        person = generator.choices(NAMES["PER"], k=generator.randint(1, 2))
        place = generator.choices(NAMES["LOC"], k=generator.randint(0, 1))
        verb = len(person) + 1
        sentences.append([*person, generator.choice(VERBS), generator.choice(NOUNS), *place, "."])
        tags["entities"].append(["B-PER", "I-PER"][: len(person)] + ["O", "O"] + ["B-LOC"] * len(place) + ["O"])
        tags["pos"].append(["PROPN"] * len(person) + ["VERB", "NOUN"] + ["PROPN"] * len(place) + ["PUNCT"])
        subject = [(verb, "nsubj"), (1, "flat")][: len(person)]
        tags["parse"].append([*subject, (0, "root"), (verb, "obj"), *[(verb, "obl")] * len(place), (verb, "punct")])
    return sentences, tags


def write_iob(path, sentences, tags):
    blocks = [
        "".join(f"{word} {tag}\n" for word, tag in zip(*one, strict=True)) for one in zip(sentences, tags, strict=True)
    ]
    path.write_text("\n".join(blocks))
    return path


def write_conllu(path, sentences, tags):
    lines = []
    for number, (words, upos, arcs) in enumerate(zip(sentences, tags["pos"], tags["parse"], strict=True)):
        lines += [f"# sent_id = {number}", f"# text = {' '.join(words)}"]
        for at, (word, tag, (head, relation)) in enumerate(zip(words, upos, arcs, strict=True), 1):
            lines.append(f"{at}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_")
        lines.append("")
    path.write_text("\n".join(lines) + "\n")
    return path


def random_tree(generator, length):
    """Each word's head."""
    order = generator.sample(range(1, length + 1), length)
    heads = {word: generator.choice(order[:at]) if at else 0 for at, word in enumerate(order)}
    return [heads[word] for word in range(1, length + 1)]


def is_tree(heads):
    def reaches_root(word):
        for _ in heads:
            word = heads[word - 1] if word else 0
        return word == 0

    return list(heads).count(0) == 1 and all(map(reaches_root, range(1, len(heads) + 1)))
