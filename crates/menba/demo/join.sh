# shellcheck shell=sh
# Gives each running spring the name of its valley. Knows nothing of menba.
{
  echo "id,name,flow,valley,valley_name"
  while IFS=, read -r id name valley flow state; do
    [ "$state" = running ] && [ -n "$flow" ] || continue
    while IFS=, read -r valley_id valley_name; do
      if [ "$valley_id" = "$valley" ]; then echo "$id,$name,$flow,$valley,$valley_name"; fi
    done <raw/valleys.csv
  done <raw/springs.csv
} >out/springs.csv
