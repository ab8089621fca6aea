<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="Cash machine" tests="14" failures="0" errors="0" skipped="0">
    <properties>
      <property name="digest" value="d77aa16d795f75fa050d0dc5b6bbd074"/>
      <property name="strategy" value="random"/>
      <property name="seed" value="7"/>
      <property name="build" value="1.0"/>
    </properties>
    <testcase classname="Cash machine" name="T000001-400dbf"/>
    <testcase classname="Cash machine" name="T000002-400dbf"/>
    <testcase classname="Cash machine" name="T000003-400dbf"/>
    <testcase classname="Cash machine" name="T000004-400dbf"/>
    <testcase classname="Cash machine" name="T000005-400dbf"/>
    <testcase classname="Cash machine" name="T000006-400dbf"/>
    <testcase classname="Cash machine" name="T000007-400dbf"/>
    <testcase classname="Cash machine" name="T000008-400dbf"/>
    <testcase classname="Cash machine" name="T000009-400dbf"/>
    <testcase classname="Cash machine" name="T000010-400dbf"/>
    <testcase classname="Cash machine" name="T000011-400dbf"/>
    <testcase classname="Cash machine" name="T000012-400dbf"/>
    <testcase classname="Cash machine" name="T000013-400dbf"/>
    <testcase classname="Cash machine" name="T000014-400dbf"/>
  </testsuite>
</testsuites>
