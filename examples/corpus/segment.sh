# Cuts each checked text into sentences, and each sentence into tokens.
awk -F '\t' -v OFS='\t' '
  BEGIN {
    texts = "out/texts.tsv"; sentences = "out/sentences.tsv"; tokens = "out/tokens.tsv"
    print "text", "title" > texts
    print "sentence", "text", "words" > sentences
    print "token", "sentence", "text", "form" > tokens
  }
  NR > 1 && $3 == "checked" {
    print $1, $2 > texts
    pieces = split($4, piece, /\. */)
    for (s = 1; s < pieces; s++) {
      print $1 "." s, $1, piece[s] > sentences
      forms = split(piece[s], form, " ")
      for (t = 1; t <= forms; t++) print $1 "." s "." t, $1 "." s, $1, form[t] > tokens
    }
  }
' raw/texts.tsv
