# Keeps the cards of the old index whose sentence is in the corpus.
awk -F '\t' '
  NR == FNR { known[$1]; next }
  FNR == 1 || $2 in known
' out/sentences.tsv raw/card-index.tsv > out/crosswalk.tsv
