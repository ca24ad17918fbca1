-- The day's water level at each station, from its good readings.
COPY (
    SELECT station, day, river, max(level_cm) AS highest_cm, count(*) AS readings
    FROM 'raw/readings.csv'
    JOIN 'raw/stations.csv' ON station = code
    WHERE quality = 'good'
    GROUP BY station, day, river
    ORDER BY station, day
) TO 'out/daily.parquet';
