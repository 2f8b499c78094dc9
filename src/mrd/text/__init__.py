"""Text: words, sentence encoders, our clustering recipe and `TextClusterer`."""
