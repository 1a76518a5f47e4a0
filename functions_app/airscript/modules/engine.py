"""What the sandbox's own modules have. Tests hold these tables to the installed Monty."""

_RANDOM = (
    "betavariate choice choices expovariate gammavariate gauss getrandbits getstate lognormvariate "
    "normalvariate paretovariate randbytes randint random randrange sample seed setstate shuffle triangular "
    "uniform vonmisesvariate weibullvariate"
)
# The members of each module that no file in `supplied/` takes the place of.
MEMBERS = {
    "base64": (
        "a85decode a85encode b16decode b16encode b32decode b32encode b32hexdecode b32hexencode b64decode "
        "b64encode b85decode b85encode decodebytes encodebytes standard_b64decode standard_b64encode "
        "urlsafe_b64decode urlsafe_b64encode"
    ),
    "binascii": (
        "Error Incomplete a2b_base64 a2b_hex a2b_qp a2b_uu b2a_base64 b2a_hex b2a_qp b2a_uu crc32 crc_hqx "
        "hexlify unhexlify"
    ),
    "bisect": "bisect bisect_left bisect_right insort insort_left insort_right",
    "collections": "Counter defaultdict deque namedtuple",
    "copy": "copy deepcopy",
    "csv": (
        "DictReader DictWriter Error QUOTE_ALL QUOTE_MINIMAL QUOTE_NONE QUOTE_NONNUMERIC QUOTE_NOTNULL "
        "QUOTE_STRINGS Dialect excel excel_tab field_size_limit get_dialect list_dialects reader "
        "unix_dialect writer"
    ),
    "decimal": (
        "BasicContext Clamped Context ConversionSyntax Decimal DecimalException DecimalTuple DefaultContext "
        "DivisionByZero DivisionImpossible DivisionUndefined ExtendedContext FloatOperation HAVE_CONTEXTVAR "
        "HAVE_THREADS Inexact InvalidContext InvalidOperation MAX_EMAX MAX_PREC MIN_EMIN MIN_ETINY Overflow "
        "ROUND_05UP ROUND_CEILING ROUND_DOWN ROUND_FLOOR ROUND_HALF_DOWN ROUND_HALF_EVEN ROUND_HALF_UP "
        "ROUND_UP Rounded Subnormal Underflow getcontext localcontext setcontext"
    ),
    "itertools": (
        "accumulate batched chain combinations combinations_with_replacement compress count cycle dropwhile "
        "filterfalse groupby islice pairwise permutations product repeat starmap takewhile tee zip_longest"
    ),
    "json": "JSONDecodeError dump dumps load loads",
    "math": (
        "acos acosh asin asinh atan atan2 atanh cbrt ceil comb copysign cos cosh degrees dist e erf erfc exp "
        "exp2 expm1 fabs factorial floor fma fmod frexp fsum gamma gcd hypot inf isclose isfinite isinf "
        "isnan isqrt lcm ldexp lgamma log log10 log1p log2 modf nan nextafter perm pi pow prod radians "
        "remainder sin sinh sqrt sumprod tan tanh tau trunc ulp"
    ),
    "random": f"Random {_RANDOM}",
    "statistics": (
        "StatisticsError fmean mean median median_high median_low mode multimode pstdev pvariance quantiles "
        "stdev variance"
    ),
    "time": (
        "altzone asctime ctime daylight gmtime localtime mktime monotonic monotonic_ns perf_counter "
        "perf_counter_ns process_time process_time_ns sleep strftime strptime thread_time thread_time_ns "
        "time time_ns timezone tzname"
    ),
    "unicodedata": "category combining is_normalized lookup name normalize unidata_version",
}

# What CPython's classes have and the sandbox's lack, even with the prelude. `()` marks an instance.
LACKING = {
    "datetime.date": "ctime timetuple",
    "datetime.date()": "ctime max min resolution timetuple",
    "datetime.datetime": "ctime timetuple utctimetuple",
    "datetime.datetime()": "ctime fold max min resolution timetuple utctimetuple",
    "datetime.time()": "max min resolution",
    "datetime.timedelta()": "max min resolution",
    "datetime.timezone": "fromutc",
    "datetime.timezone()": "fromutc max min utc",
    "decimal.Decimal()": "from_float",
    "random.Random()": "gauss_next",
}
# The classes whose methods can only be called, and not passed on as values, unless methods.py lists them.
CALLED_ONLY = ("decimal.Context", "decimal.Decimal", "random.Random")

# The keywords that CPython takes and the sandbox refuses.
REFUSED_KEYWORDS = {
    "collections.Counter().most_common": "n",
    "csv.DictWriter().writerow": "rowdict",
    "csv.DictWriter().writerows": "rowdicts",
    "json.dump": "check_circular cls",
    "json.dumps": "check_circular cls",
    "json.load": "cls object_hook object_pairs_hook parse_constant parse_float parse_int strict",
    "json.loads": "cls object_hook object_pairs_hook parse_constant strict",
}
# The most arguments that the sandbox takes by position, where CPython takes more.
MOST_POSITIONAL = {
    "csv.field_size_limit": 0,
    "datetime.date().replace": 0,
    "datetime.datetime().replace": 0,
    "datetime.time().replace": 0,
}
