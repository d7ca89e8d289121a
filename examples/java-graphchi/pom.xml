<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.cleave.examples</groupId>
  <artifactId>graphchi</artifactId>
  <version>1.0</version>

  <properties>
    <main.class>ranking.Main</main.class>
    <maven.compiler.release>25</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.cleave</groupId>
      <artifactId>cleave</artifactId>
      <version>0.1.0</version>
    </dependency>
    <dependency>
      <groupId>org.graphchi</groupId>
      <artifactId>graphchi-java_2.11</artifactId>
      <version>0.2.2</version>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <!-- None of it runs, but the engine tests its program with instanceof against a Pig loader. -->
    <dependency>
      <groupId>org.apache.pig</groupId>
      <artifactId>pig</artifactId>
      <version>0.18.0</version>
      <scope>runtime</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <finalName>${project.artifactId}</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.5.1</version>
        <configuration>
          <archive>
            <manifest>
              <mainClass>${main.class}</mainClass>
            </manifest>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <groupId>dev.cleave</groupId>
        <artifactId>cleave-maven-plugin</artifactId>
        <version>0.1.0</version>
        <configuration>
          <reflection>
            <!-- A vertex counts its edges with compare-and-swap on two of its own fields. -->
            <edu.cmu.graphchi.ChiVertex>
              edu.cmu.graphchi.ChiVertex, sun.misc.Unsafe
            </edu.cmu.graphchi.ChiVertex>
          </reflection>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>partition</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
