<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.cleave</groupId>
    <artifactId>cleave-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>cleave</artifactId>
  <description>Cleave's annotations, and what carries calls into and out of an enclave.</description>
</project>
