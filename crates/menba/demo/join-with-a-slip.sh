# shellcheck shell=sh
# As join.sh, with one more column, which by a slip comes from the spring before.
{
  echo "id,name,flow,valley,valley_name,per_minute"
  while IFS=, read -r id name valley flow state; do
    [ "$state" = running ] && [ -n "$flow" ] || continue
    valley_name=$(sed -n "s/^$valley,//p" raw/valleys.csv)
    echo "$id,$name,$flow,$valley,$valley_name,${per_minute:-$((flow * 60))}"
    per_minute=$((flow * 60))
  done <raw/springs.csv
} >out/springs.csv
