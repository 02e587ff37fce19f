from parc.methods.words.presets import WordFinetune


class WordAuto(WordFinetune):
    pass
