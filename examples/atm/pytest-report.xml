<?xml version="1.0" encoding="utf-8"?>
<testsuites name="pytest tests">
<testsuite name="pytest" errors="0" failures="0" skipped="0" tests="29" time="0.117">
<testcase classname="examples.atm.python.test_suite" name="test_use[T000001-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000002-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000003-400dbf]" time="0.004" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000004-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000005-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000006-400dbf]" time="0.005" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000007-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000008-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000009-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000010-400dbf]" time="0.000" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000011-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000012-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000013-400dbf]" time="0.000" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000014-400dbf]" time="0.000" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000015-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000016-400dbf]" time="0.000" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000017-400dbf]" time="0.000" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000018-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000019-400dbf]" time="0.000" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000020-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000021-400dbf]" time="0.003" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000022-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000023-400dbf]" time="0.005" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000024-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000025-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000026-400dbf]" time="0.003" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000027-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000028-400dbf]" time="0.001" />
<testcase classname="examples.atm.python.test_suite" name="test_use[T000029-400dbf]" time="0.001" />
</testsuite>
</testsuites>
