"""The words of SQL that the reader has to know, in lower case."""

from __future__ import annotations


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


WRITES = _words("alter create delete drop insert merge replace truncate update")

OTHER_STATEMENTS = _words("""
    analyze attach checkpoint close cluster comment copy deallocate desc describe detach discard flush grant install
    kill listen load lock notify optimize pragma reassign refresh reindex repair reset revoke set show unlisten unload
    unlock use vacuum
""")
"""These are of the kind "other". One such as `CALL`, `DO` or `EXECUTE` may run any statement, and so is unknown."""

TRANSACTION_STATEMENTS = _words("abort begin commit end release rollback savepoint start")
TRANSACTION_OPTIONS = _words("""
    , and chain committed deferrable deferred exclusive immediate isolation level no not only read repeatable savepoint
    serializable to tran transaction uncommitted work write
""")

EXPLAIN_OPTIONS = _words("analyse analyze extended format = json plan query traditional tree verbose")

TSQL_STATEMENTS = WRITES - {"replace"} | _words("""
    backup begin break bulk checkpoint close commit continue dbcc deallocate declare deny disable dump enable exec
    execute go goto grant if kill load open print raiserror readtext receive reconfigure restore return revert revoke
    rollback save send setuser shutdown throw updatetext use waitfor while writetext
""")
"""Each starts a new statement, with no semicolon before it, where sqlglot may take it for an alias."""

TYPES = _words("""
    bigint binary bit char character date datetime datetime2 datetimeoffset dec decimal double float int integer
    mediumint nchar number numeric nvarchar precision smallint time timestamp timestamptz tinyint varbinary varchar
    varying
""")

BEFORE_BRACKETS = TYPES | _words("""
    against all and any apply array as asymmetric between by case cast check conflict convert count cube default
    distinct else escape except exists extract filter first for from glob group group_concat having identity ilike in
    include index inherits insert intersect interval join key lateral like limit listagg match materialized next not
    offset on option or over overlaps overlay partition pivot position qualify range regexp returning rlike rollup row
    safe_cast select set sets some string_agg struct substring symmetric table tablesample then to top trim try_cast
    try_convert union unique unnest unpivot using value values when where window with zone
""")
"""Syntax that a `(` may follow, with the harmless functions whose arguments have a syntax of their own."""

SYNTAX = BEFORE_BRACKETS | _words("""
    abort asc at bernoulli boolean both century collate constraint cross current current_catalog current_date
    current_datetime current_role current_schema current_time current_timestamp current_user day days decade delete
    desc div do dow doy duplicate end epoch exclude fail false fetch following force full grouping groups holdlock hour
    hours ignore indexed inner into is isnull isodow isoyear last leading left localtime localtimestamp lock locked
    matched merge microsecond microseconds millisecond milliseconds minute minutes mod mode month months natural no
    nolock nothing notnull nowait null nulls of only order ordinality others outer output overwrite percent preceding
    quarter recursive repeatable replace respect right rollback rows second seconds separator session_user share
    similar skip source system target temp temporary ties trailing true unbounded unknown unlogged update updlock use
    week weeks within without xlock xor year years
""")
"""The words of a query that need not show as names in its tree."""

ROW_FUNCTIONS = _words("""
    any_value array_agg concat count first_value hash_record json_agg json_agg_strict json_build_array
    json_build_object jsonb_agg jsonb_agg_strict jsonb_build_array jsonb_build_object num_nonnulls num_nulls
    pg_column_size pg_typeof quote_literal quote_nullable record_out record_send row_to_json to_json to_jsonb
""")
"""PostgreSQL reads `c.to_json` as `to_json(c)`, if `c` has no such column."""

ROW_IDS = _words("_rowid _rowid_ oid rowid")
"""In SQLite and MySQL, each is another name for a table's primary key."""

HARMLESS = _words("""
    abs acos acosh asin asinh atan atan2 atanh cbrt ceil ceiling cos cosh cot degrees div exp factorial floor gcd
    greatest isfinite lcm least ln log log10 log2 mod pi pow power radians rand random round safe_add safe_divide
    safe_multiply safe_subtract scale sign sin sinh sqrt square tan tanh trunc truncate width_bucket

    any_value approx_count_distinct approx_percentile approx_quantiles arg_max arg_min array_agg avg bit_and bit_or
    bit_xor bool_and bool_or corr count count_big count_if countif covar_pop covar_samp every grouping list logical_and
    logical_or max max_by median min min_by mode percentile_cont percentile_disc quantile_cont quantile_disc regr_avgx
    regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy std stddev stddev_pop stddev_samp
    stdev stdevp sum total var var_pop var_samp variance varp

    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank ratio_to_report row_number

    coalesce decode div0 if iff ifnull iif isnull likelihood likely nullif nullifzero num_nonnulls num_nulls nvl nvl2
    pg_typeof typeof unlikely zeroifnull

    ascii bit_length btrim char_length character_length charindex chr concat concat_ws contains datalength elt encode
    ends_with field find_in_set format hex initcap instr isnumeric lcase left len length locate lower lpad ltrim md5
    mid octet_length patindex pg_size_pretty printf quote quote_ident quote_literal quote_nullable regexp_contains
    regexp_count regexp_extract regexp_extract_all regexp_instr regexp_like regexp_match regexp_matches regexp_replace
    regexp_split_to_array regexp_split_to_table regexp_substr repeat replace replicate reverse right rpad rtrim sha1
    sha2 sha256 sha512 soundex space split split_part starts_with str strcmp string_split string_to_array strpos stuff
    substr substring_index to_decimal to_double to_hex to_number to_varchar translate try_to_decimal try_to_number
    ucase unhex unicode upper

    add_months adddate addtime age clock_timestamp convert_timezone convert_tz curdate current_date current_time
    current_timestamp curtime date_add date_bin date_diff date_format date_part date_sub date_trunc dateadd datediff
    datefromparts datename datepart datetime_add datetime_diff datetime_sub datetime_trunc datetrunc day dayname
    dayofmonth dayofweek dayofyear eomonth epoch epoch_ms format_date format_datetime format_timestamp from_days
    from_unixtime getdate getutcdate hour julianday justify_days justify_hours justify_interval last_day localtime
    localtimestamp make_date make_interval make_time make_timestamp make_timestamptz makedate minute month monthname
    months_between now parse_date parse_timestamp quarter sec_to_time second statement_timestamp str_to_date strftime
    strptime subdate sysdate sysdatetime time_bucket time_format time_to_sec timediff timestamp_add timestamp_diff
    timestamp_sub timestamp_trunc timestampadd timestampdiff timezone to_char to_date to_days to_timestamp
    transaction_timestamp try_to_date try_to_timestamp unix_timestamp unixepoch utc_date utc_timestamp week weekday
    weekofyear year yearweek

    array_append array_cat array_contains array_dims array_length array_lower array_position array_positions
    array_prepend array_remove array_replace array_size array_to_json array_to_string array_upper cardinality daterange
    flatten generate_array generate_date_array generate_series generate_subscripts int4range int8range isempty numrange
    safe_offset tsrange tstzrange

    json json_agg json_array json_array_elements json_array_elements_text json_array_length json_arrayagg
    json_build_array json_build_object json_contains json_each json_each_text json_extract json_extract_path
    json_extract_path_text json_extract_scalar json_group_array json_group_object json_insert json_keys json_length
    json_object json_object_agg json_object_keys json_objectagg json_patch json_query json_quote json_remove
    json_replace json_set json_strip_nulls json_to_record json_to_recordset json_tree json_type json_typeof
    json_unquote json_valid json_value jsonb_agg jsonb_array_elements jsonb_array_elements_text jsonb_array_length
    jsonb_build_array jsonb_build_object jsonb_each jsonb_each_text jsonb_extract_path jsonb_extract_path_text
    jsonb_insert jsonb_object_agg jsonb_object_keys jsonb_path_exists jsonb_path_query jsonb_path_query_array
    jsonb_path_query_first jsonb_pretty jsonb_set jsonb_strip_nulls jsonb_to_record jsonb_to_recordset jsonb_typeof
    object_construct parse_json row_to_json to_json to_json_string to_jsonb

    phraseto_tsquery plainto_tsquery setweight to_tsquery to_tsvector ts_headline ts_rank ts_rank_cd
    websearch_to_tsquery

    current_database current_schema current_user database gen_random_uuid generate_uuid newid sqlite_version uuid
    version
""")
"""Built-in functions that change nothing, wait for nothing, and read no table or file."""
