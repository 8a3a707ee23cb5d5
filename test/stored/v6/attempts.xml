<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Comfy Arena" tests="3" failures="0" errors="0" skipped="0" time="0.026">
  <testsuite name="baseline:oracle, studio@5fdbfd71c7ad, seed 1 (2c2570e7)" tests="3" failures="0" errors="0" skipped="0" time="0.026">
    <properties>
      <property name="attemptsVersion" value="1"/>
      <property name="surface" value="direct"/>
      <property name="server" value="real"/>
      <property name="ranked" value="true"/>
      <property name="cohort" value="b09ddee2926f0cc3"/>
      <property name="row" value="55c0b303ff54b926"/>
      <property name="trial" value="2c2570e7-e209-451d-81dc-300f330e064f"/>
    </properties>
    <testcase classname="baseline:oracle" name="neon-poster (seed 1)" time="0.001"/>
    <testcase classname="baseline:oracle" name="poster (seed 1)" time="0.014"/>
    <testcase classname="baseline:oracle" name="restyle (seed 1)" time="0.011"/>
  </testsuite>
</testsuites>
