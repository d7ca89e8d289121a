<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.cleave</groupId>
    <artifactId>cleave-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>cleave-maven-plugin</artifactId>
  <packaging>maven-plugin</packaging>
  <description>Moves the trusted classes of a jar into enclaves.</description>

  <prerequisites>
    <maven>3.10.0</maven>
  </prerequisites>

  <dependencies>
    <dependency>
      <groupId>dev.cleave</groupId>
      <artifactId>cleave</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.ow2.asm</groupId>
      <artifactId>asm-commons</artifactId>
      <version>9.11.1</version>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <version>2.15.0</version>
    </dependency>
    <!-- Native Image. It runs in a process of its own, on a JDK that enclave/set-up accepts.
         Later releases need a later JDK than conda-forge has. -->
    <dependency>
      <groupId>org.graalvm.nativeimage</groupId>
      <artifactId>svm</artifactId>
      <version>25.0.2</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.maven</groupId>
      <artifactId>maven-core</artifactId>
      <version>3.10.3</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.maven.plugin-tools</groupId>
      <artifactId>maven-plugin-annotations</artifactId>
      <version>3.16.0</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-plugin-plugin</artifactId>
        <version>3.16.0</version>
        <configuration>
          <goalPrefix>cleave</goalPrefix>
          <mojoDependencies/>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
